import csv
import io
import random
import zipfile
from importlib import resources

import pytest
from helpers import Repo

from satdlint.errors import SatdlintError
from satdlint.training.corpora.faults import is_version_manifest, load_versions
from satdlint.training.corpora.public_faults import match_files
from satdlint.training.corpora.versions import LabelledVersion, get_version_sort_key

HEADER = "project,version,set,repo,commit,archive,prefix\n"
ROW = "app,1.0,,example/app,v1,,\n"
LABELS = "path,bugs\nsrc/A.java,2\nsrc/B.java,0\n"


@pytest.fixture
def origin(tmp_path):
    repo = Repo.create_empty(tmp_path / "repos" / "example" / "app")
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w") as zipped:
        zipped.writestr("lib/C.java", "class C {}")
    files = {"src/A.java": "class\r\n\\u0041 {}", "src/B.java": "", "lib.zip": stream.getvalue()}
    repo.run_git("tag", "v1", repo.commit_all(files=files))
    return repo


@pytest.fixture
def load_manifest(origin, tmp_path):
    def load_manifest(rows=ROW, labels=LABELS, header=HEADER, **options):
        (tmp_path / "manifest.csv").write_text(header + rows)
        (tmp_path / "labels").mkdir(exist_ok=True)
        (tmp_path / "labels" / "app-1.0.csv").write_text(labels)
        return load_versions([str(tmp_path / "manifest.csv")], tmp_path / "repos", **options)

    return load_manifest


def test_load_versions_resolves_tag_to_commit(load_manifest, origin):
    [version] = load_manifest()
    assert (version.name, version.sources[0].commit, version.faulty_lines) == (
        "app-1.0",
        origin.run_git("rev-parse", "v1"),
        None,
    )


def test_read_files_returns_normalized_text(load_manifest):
    [version] = load_manifest()
    assert list(version.read_files()) == [("src/A.java", "class\nA {}", 2), ("src/B.java", "", 0)]


def test_load_versions_combines_commit_and_archive_sources(load_manifest):
    rows = "app,1.0,mine,example/app,v1,,one/\napp,1.0,mine,example/app,v1,lib.zip,two/\n"
    [version] = load_manifest(rows, "path,bugs\ntwo/lib/C.java,1.0\none/src/B.java,0\n")
    sources = [(source.archive, source.prefix) for source in version.sources]
    assert (version.dataset, sources) == ("mine", [("", "one/"), ("lib.zip", "two/")])
    assert list(version.read_files()) == [
        ("one/src/B.java", "", 0),
        ("two/lib/C.java", "class C {}", 1),
    ]


def test_load_versions_accepts_backslashes_and_float_counts(load_manifest):
    [version] = load_manifest(labels="Path;Bugs\nsrc\\A.java;2E+00\n./src/B.java;0\n")
    assert version.bug_counts == {"src/A.java": 2, "src/B.java": 0}


def test_load_versions_reads_line_labels(load_manifest, tmp_path):
    (tmp_path / "line-labels").mkdir()
    (tmp_path / "line-labels" / "app-1.0.csv").write_text("path,line\nsrc/A.java,2\nsrc/A.java,1\n")
    assert load_manifest()[0].faulty_lines == {"src/A.java": (1, 2)}


def test_load_versions_skips_rows_outside_preferred_set(load_manifest):
    rows = "app,1.0,thesis,example/app,v1,,\napp,2.0,other,example/app,v2,,\n"
    assert [version.name for version in load_manifest(rows, preferred_set="thesis")] == ["app-1.0"]
    assert len(load_manifest(preferred_set="thesis")) == 1


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        ({"header": HEADER.replace("commit", "when")}, "has no column 'commit'"),
        ({"rows": ""}, "has a header but no versions"),
        ({"rows": ROW.replace("v1", "")}, "manifest.csv:2: commit is empty"),
        ({"rows": ROW.replace("v1", "v2")}, "example/app has no commit v2"),
        ({"rows": ROW.replace("1.0", "2.0")}, "cannot read .*app-2.0.csv"),
        ({"rows": ROW.replace("app,1", "../app,1")}, "is not valid in a file name"),
        ({"rows": ROW.replace("example/", "../")}, "manifest.csv:2: repo '../app' is not"),
        ({"rows": ROW.replace("v1,", "v1,all.zip")}, "has no file all.zip"),
        ({"labels": "path,bugs\n"}, "has a header but no files"),
        ({"labels": LABELS + "src/A.java,0\n"}, "app-1.0.csv:4: src/A.java is labelled twice"),
        ({"labels": LABELS + "X.java,-1\n"}, "app-1.0.csv:4: bugs is '-1'"),
        ({"labels": LABELS + "X.java,1\nY.java,1\n"}, "X.java is not in .*app-1.0, nor are 1 more"),
    ],
)
def test_load_versions_rejects_invalid_corpus(load_manifest, overrides, message):
    with pytest.raises(SatdlintError, match=message):
        load_manifest(**overrides)


def test_load_versions_rejects_duplicate_version(load_manifest, tmp_path):
    load_manifest()
    (tmp_path / "second.csv").write_text(HEADER + ROW)
    sources = [str(tmp_path / name) for name in ("manifest.csv", "second.csv")]
    with pytest.raises(SatdlintError, match=r"app-1\.0 more than once"):
        load_versions(sources, tmp_path / "repos")


def test_load_versions_rejects_inconsistent_project_case(load_manifest, tmp_path):
    load_manifest()
    (tmp_path / "labels" / "App-2.0.csv").write_text(LABELS)
    with pytest.raises(SatdlintError, match="as app and as App"):
        load_manifest(ROW + ROW.replace("app,1", "App,2"))


def test_is_version_manifest_checks_header(load_manifest, tmp_path):
    load_manifest()
    assert is_version_manifest(str(tmp_path / "manifest.csv"))
    assert not is_version_manifest(str(tmp_path / "labels" / "app-1.0.csv"))


def test_get_version_sort_key_orders_releases():
    names = ["1.9", "1.10-beta", "1.10-rc1", "1.10-rc2", "1.10", "v1.10.1", "2_0", "10"]
    versions = [
        LabelledVersion("app", name, "", (), {}) for name in random.Random(0).sample(names, 8)
    ]
    assert [version.version for version in sorted(versions, key=get_version_sort_key)] == names


def test_match_files_prefers_shortest_path():
    paths = ["proposal/src/org/A.java", "src/org/A.java", "src/xorg/B.java", "org/C.java"]
    labels = {"/org/A.java": 2, "/org/B.java": 1, "/org/C.java": 0, "/org/C$Inner.java": 1}
    assert match_files(labels, paths) == {"src/org/A.java": 2, "org/C.java": 0}


def test_bundled_manifest_matches_reference_manifest(shared_directory):
    def read_rows(file):
        return list(csv.DictReader(file.read_text("utf-8").splitlines()))

    bundled = read_rows(resources.files("satdlint.training.corpora") / "faults.csv")
    reference = read_rows(shared_directory / "corpora/faults/manifest.csv")
    assert bundled == [{column: row[column] for column in bundled[0]} for row in reference]
