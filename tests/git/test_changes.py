import pytest

from satdlint.git.changes import match_renames, parse_raw_diff


@pytest.mark.parametrize(
    ("deleted", "added", "expected"),
    [
        (["a/Cache.java"], ["b/Cache.kt", "a/Cache.kt"], {"a/Cache.java": "a/Cache.kt"}),
        (["a/Cache.java"], ["b/Cache.java"], {"a/Cache.java": "b/Cache.java"}),
        (["web/A.java", "core/A.java"], ["core/io/A.java"], {"core/A.java": "core/io/A.java"}),
        (["a/Cache.java"], ["a/Store.java"], {}),
    ],
)
def test_match_renames_pairs_files_by_name(deleted, added, expected):
    assert match_renames(deleted, added) == expected


@pytest.mark.parametrize(
    ("similarities", "expected"),
    [
        ({"a/Cache.java": 0.2, "a/Store.java": 0.9}, ["a/Cache.java"]),
        ({"a/Cache.java": 0.1, "a/Store.java": 0.5}, ["a/Store.java"]),
        ({"a/Cache.java": 0.1, "a/Store.java": 0.4}, []),
    ],
)
def test_match_renames_requires_less_similarity_for_same_stem(similarities, expected):
    renames = match_renames(
        similarities, ["b/Cache.java"], lambda _, paths: map(similarities.get, paths)
    )
    assert list(renames) == expected


def test_parse_raw_diff_returns_blob_of_each_merge_parent():
    output = b"abc\0::100644 000000 100644 11 00 22 MA\0:A.java\0"
    (_, (header, [entry])) = parse_raw_diff(output)
    assert (header, entry.path, entry.blobs) == (b"abc", ":A.java", ["11", None, "22"])
