"""Ages, links and the trend, from real histories."""

import os
import random
from collections import Counter
from itertools import compress

import pytest
from helpers import Repo, build_java_class, run_process

from satdlint.findings import DEBT_RULES
from satdlint.git.file_versions import FileVersionIndex
from satdlint.pipeline.project import open_project
from satdlint.report.age import find_origins
from satdlint.syntax.document import MAX_FILE_BYTES, Document

CACHE = "// TODO: evict old entries from the cache"
RETRY = "// TODO: retry when the socket times out"
PARSER = "// TODO: support nested brackets in queries"


def get_ages(inventory):
    return {(f["path"], f["line"]): f["age_days"] for f in inventory["findings"]}


def get_trend_counts(inventory):
    return [(p["label"], p["added"], p["paid_off"]) for p in inventory["trend"]["periods"]]


def test_age_counts_from_head_across_indentation_and_renames(repo, commit_on_date, get_inventory):
    commit_on_date("2020-01-01", {"A.java": build_java_class(CACHE, "one();")})
    commit_on_date("2020-01-11", {"A.java": build_java_class(f"    {CACHE}", "one();", RETRY)})
    repo.run_git("mv", "A.java", "B é.java")
    commit_on_date("2020-01-31")
    assert get_ages(get_inventory()) == {("B é.java", 3): 30, ("B é.java", 5): 20}


def test_report_gives_origin_of_debt_and_url_at_head(repo, commit_on_date, get_inventory):
    first = commit_on_date("2020-01-01", {"B é.java": build_java_class(CACHE)}, author="Zoë")
    head = commit_on_date("2020-01-31")
    repo.run_git("remote", "add", "origin", "https://user:secret@github.com/acme/shop.git")
    inventory = get_inventory()
    [debt] = inventory["findings"]
    assert (debt["commit"], debt["author"], debt["date"]) == (first, "Zoë", "2020-01-01")
    assert debt["url"] == f"https://github.com/acme/shop/blob/{head}/B%20%C3%A9.java#L3"
    assert (inventory["commit"], inventory["date"]) == (head, "2020-01-31")
    assert "secret" not in str(inventory)


def test_age_of_symbol_only_stub_comes_from_its_line(repo, commit_on_date, get_inventory):
    def build_source(total, rest):
        return f"object A:\n  def total = {total}\n\n  def load =\n    ???\n{rest}"

    repo.run_git("remote", "add", "origin", "https://github.com/acme/shop.git")
    commit_on_date("2020-01-01", {"A.scala": build_source("items.sum", "")})
    commit_on_date("2020-01-11", {"A.scala": build_source("???", "")})
    commit_on_date(
        "2020-01-31", {"A.scala": build_source("???", "\n  def close() = channel.close()\n")}
    )
    inventory = get_inventory()
    assert get_ages(inventory) == {("A.scala", 2): 20, ("A.scala", 5): 30}
    assert {f["line"]: f["url"][-3:] for f in inventory["findings"]} == {2: "#L2", 5: "#L5"}


def test_age_and_url_ignore_uncommitted_edits(repo, commit_on_date, get_inventory):
    body = [f"step{number}();" for number in range(20)]
    commit_on_date("2020-01-01", {"A.java": build_java_class(CACHE, *body)})
    head = commit_on_date("2020-01-11")
    repo.run_git("remote", "add", "origin", "git@gitlab.com:acme/shop.git")
    repo.run_git("mv", "A.java", "B.java")
    repo.write_file(
        "B.java", build_java_class(RETRY, "first();", f"  {CACHE}", *body).replace("\n", "\r\n")
    )
    repo.write_file("New.java", build_java_class(PARSER))
    inventory = get_inventory()
    assert get_ages(inventory) == {("B.java", 3): 0, ("B.java", 5): 10, ("New.java", 3): 0}
    assert {(f["uncommitted"], f["url"]) for f in inventory["findings"]} == {
        (True, None),
        (False, f"https://gitlab.com/acme/shop/-/blob/{head}/A.java#L3"),
    }


def test_age_supports_cr_line_endings(commit_on_date, get_inventory):
    commit_on_date("2020-01-01", {"A.java": build_java_class(CACHE).replace("\n", "\r")})
    commit_on_date("2020-01-03")
    assert get_ages(get_inventory()) == {("A.java", 3): 2}


def test_age_of_many_debts_writes_no_git_objects(repo, commit_on_date, get_inventory):
    files = {f"F{number}.java": build_java_class(CACHE) for number in range(10)}
    commit_on_date(
        "2020-01-01", {**files, "Long.java": build_java_class(*[RETRY, "step();"] * 250)}
    )
    commit_on_date("2020-01-08", {"F0.java": build_java_class(PARSER)})
    before = sorted((repo.path / ".git").rglob("*"))
    inventory = get_ages(get_inventory("--no-cache"))
    assert inventory.pop(("F0.java", 3)) == 0
    assert list(inventory.values()) == [7] * 259
    assert sorted((repo.path / ".git").rglob("*")) == before


def test_age_obeys_ignore_revs_and_tolerates_invalid_entries(repo, commit_on_date, get_inventory):
    commit_on_date("2020-01-01", {"A.java": build_java_class(CACHE)})
    reformat = commit_on_date("2020-01-05", {"A.java": build_java_class(f"{CACHE}.")})
    commit_on_date("2020-01-11", {".git-blame-ignore-revs": f"nonsense\n{reformat} # full stops\n"})
    repo.run_git("config", "blame.ignoreRevsFile", "missing")
    assert get_ages(get_inventory()) == {("A.java", 3): 10}


@pytest.mark.skipif(os.name == "nt", reason="the settings name a POSIX command")
def test_report_runs_no_command_from_git_config(repo, commit_on_date, get_inventory, tmp_path):
    commit_on_date(
        "2020-01-01",
        {"A.java": build_java_class(CACHE), ".gitattributes": "*.java diff=x filter=x\n"},
    )
    commit_on_date("2020-01-02", {"A.java": build_java_class(CACHE, "one();")})
    repo.write_file("A.java", build_java_class(CACHE, "two();"))
    marker = tmp_path / "ran"
    for key in ("diff.x.textconv", "diff.x.command", "filter.x.clean", "core.fsmonitor"):
        repo.run_git("config", key, f"touch '{marker}'; true")
    assert get_ages(get_inventory()) == {("A.java", 3): 1}
    assert not marker.exists()
    repo.run_git("blame", "A.java")
    assert marker.exists()


def test_age_supports_sha256_repository(tmp_path, get_inventory):
    other = Repo(tmp_path / "other")
    other.path.mkdir()
    other.run_git("init", "--quiet", "--object-format=sha256")
    head = other.commit_all(files={"A.java": build_java_class(CACHE)})
    assert [f["commit"] for f in get_inventory(directory=other.path)["findings"]] == [head]


def test_trend_counts_additions_and_removals_but_not_moves(repo, commit_on_date, get_inventory):
    commit_on_date("2020-01-10", {"a/A.java": build_java_class(CACHE, "one();", RETRY)})
    commit_on_date(
        "2020-03-10",
        {"a/A.java": build_java_class(CACHE), "b/B.java": build_java_class(RETRY, name="B")},
    )
    commit_on_date(
        "2020-04-10",
        {
            "a/A.java": build_java_class(PARSER),
            "c/C.java": build_java_class("// TODO satdlint: ignore"),
        },
    )
    repo.run_git("rm", "--quiet", "b/B.java")
    commit_on_date("2020-05-10")
    inventory = get_inventory()
    assert inventory["trend"]["unit"] == "month"
    assert get_trend_counts(inventory) == [
        ("Jan 2020", 2, 0),
        ("Feb 2020", 0, 0),
        ("Mar 2020", 0, 0),
        ("Apr 2020", 1, 1),
        ("May 2020", 0, 1),
    ]
    assert get_trend_counts(get_inventory("a"))[-2:] == [("Apr 2020", 1, 1), ("May 2020", 0, 0)]


def test_trend_has_twelve_quarters_despite_clock_skew(commit_on_date, get_inventory):
    commit_on_date("2010-01-01", {"A.java": build_java_class(CACHE)})
    commit_on_date("2030-01-01", {"B.java": build_java_class(RETRY)})
    commit_on_date("2020-08-01", {"C.java": build_java_class(PARSER)})
    commit_on_date("2020-11-01")
    periods = get_trend_counts(get_inventory())
    assert (len(periods), periods[0][0]) == (12, "Q1 2018")
    assert [period for period in periods if period[1:] != (0, 0)] == [("Q3 2020", 2, 0)]


@pytest.fixture
def create_clone(repo, commit_on_date, tmp_path):
    commit_on_date("2020-01-01", {"A.java": build_java_class(CACHE)})
    commit_on_date("2020-01-02", {"A.java": build_java_class(CACHE, "one();")})
    commit_on_date("2020-01-03", {"A.java": build_java_class(CACHE, "one();", RETRY)})
    repo.run_git("config", "uploadpack.allowFilter", "true")

    def clone_with_option(option):
        repo.run_git("clone", "--quiet", option, repo.path.as_uri(), tmp_path / "clone")
        return Repo(tmp_path / "clone")

    return clone_with_option


def test_age_is_null_beyond_shallow_boundary(create_clone, get_inventory):
    inventory = get_inventory(directory=create_clone("--depth=2").path)
    assert get_ages(inventory) == {("A.java", 3): None, ("A.java", 5): 0}
    assert get_trend_counts(inventory) == [("3 Jan", 1, 0)]
    assert "git fetch --unshallow" in inventory["notes"][0]


def test_trend_is_null_in_single_commit_clone(create_clone, get_inventory):
    inventory = get_inventory(directory=create_clone("--depth=1").path)
    assert (inventory["trend"], set(get_ages(inventory).values())) == (None, {None})
    assert "This clone lacks the history to date 2 debts." in inventory["notes"]


def test_trend_is_null_if_old_blob_is_missing(repo, commit_on_date, get_inventory):
    commit_on_date("2020-01-01", {"A.java": build_java_class(CACHE)})
    blob = repo.run_git("rev-parse", "HEAD:A.java")
    commit_on_date("2020-01-02", {"A.java": build_java_class(RETRY)})
    lost = repo.path / ".git" / "objects" / blob[:2] / blob[2:]
    lost.chmod(0o600)
    lost.unlink()
    assert get_inventory()["trend"] is None


def test_report_fetches_nothing_in_partial_clone(create_clone, get_inventory):
    partial = create_clone("--filter=blob:none")
    before = partial.run_git("count-objects", "-v")
    inventory = get_inventory(directory=partial.path)
    assert partial.run_git("count-objects", "-v") == before
    assert (inventory["trend"], set(get_ages(inventory).values())) == (None, {None})
    assert "This clone lacks the history for a trend." in inventory["notes"]


def get_authors(inventory):
    return [
        f["author"] for f in sorted(inventory["findings"], key=lambda f: (f["path"], f["line"]))
    ]


REFORMATTED = [
    (
        "/**\n * TODO: move {@link Pool} to the <b>core</b>, with {@code close()}\n */",
        "/// TODO: move [com.acme.Pool] to the **core**, with `close()`",
    ),
    (
        "// TODO: retry when the socket times out or is reset",
        "/* TODO: retry when the\n * socket times out or is reset. */",
    ),
    (
        "// TODO: support nested\n// brackets in queries",
        "//todo Support nested brackets in queries",
    ),
    ("int size = 1; // TODO: tune", "// TODO: tune\nint size = 2;"),
    ("/* FIXME */ int depth;", "// FIXME\nint depth;"),
    ("// TODO: 修复缓存过期的问题，避免内存泄漏", "/* TODO: 修复缓存过期的问题，避免内存泄漏 */"),  # noqa: RUF001
]


def test_age_and_author_survive_any_reformatting(repo, commit_on_date, get_inventory):
    def build_files(side, directory):
        fields = "".join(f"int field{n};\n" for n in range(9))
        texts = (f"class F{n} {{\n{fields}{pair[side]}\n}}\n" for n, pair in enumerate(REFORMATTED))
        return {f"{directory}/F{n}.java": text for n, text in enumerate(texts)}

    commit_on_date("2007-01-01", build_files(0, "old"), author="Writer")
    repo.run_git("rm", "-r", "--quiet", "old")
    crlf = {path: text.replace("\n", "\r\n") for path, text in build_files(1, "new").items()}
    commit_on_date("2020-01-01", crlf, author="Formatter")
    assert get_authors(get_inventory()) == ["Writer"] * len(REFORMATTED)
    for path, text in build_files(0, "new").items():
        repo.write_file(path, text)
    assert get_authors(get_inventory()) == ["Writer"] * len(REFORMATTED)


def test_age_resets_for_reworded_copied_or_restored_debt(commit_on_date, get_inventory):
    old = {
        "A.java": build_java_class(CACHE),
        "B.java": build_java_class("one();", RETRY, "two();"),
        "C.java": build_java_class(PARSER),
    }
    commit_on_date(
        "2020-01-01",
        {**old, "D.java": build_java_class("// TODO: close it", "one();")},
        author="Old",
    )
    commit_on_date("2020-01-02", {"C.java": build_java_class()})
    new = {
        "A.java": build_java_class("// TODO: evict nothing while a read is under way"),
        "B.java": build_java_class(RETRY, "zero();", "one();", RETRY, "two();"),
        "D.java": build_java_class("// TODO", "other();"),
    }
    commit_on_date("2020-01-03", {**old, **new}, author="New")
    assert get_authors(get_inventory()) == ["New", "New", "Old", "New", "New"]


def test_age_survives_rewording_in_ignored_commit(commit_on_date, get_inventory):
    commit_on_date(
        "2020-01-01",
        {"A.java": build_java_class(CACHE.replace("entries", "entrys"))},
        author="Writer",
    )
    spelling = commit_on_date("2020-01-05", {"A.java": build_java_class(CACHE)}, author="Speller")
    assert get_authors(get_inventory()) == ["Speller"]
    commit_on_date("2020-01-11", {".git-blame-ignore-revs": f"\ufeff{spelling}\r\n"})
    assert get_authors(get_inventory()) == ["Writer"]


def test_author_follows_merged_branch_across_rename(repo, commit_on_date, get_inventory):
    steps = [f"step{n}();" for n in range(20)]
    commit_on_date("2020-01-01", {"A.java": build_java_class(*steps)})
    repo.run_git("switch", "--quiet", "--create", "side")
    commit_on_date("2020-01-20", {"A.java": build_java_class(CACHE, *steps)}, author="Side")
    repo.run_git("switch", "--quiet", "main")
    repo.run_git("mv", "A.java", "B.java")
    commit_on_date("2020-02-03", {"B.java": build_java_class(*steps, RETRY)}, author="Main")
    repo.run_git("merge", "--quiet", "--no-commit", "side")
    commit_on_date("2020-06-01", author="Merger")
    inventory = get_inventory()
    assert get_authors(inventory) == ["Side", "Main"]
    assert {f["author"]: f["added_in"] for f in inventory["findings"]} == {
        "Side": "2020-06-01",
        "Main": "2020-02-01",
    }


def import_versions(repo, texts):
    """Commit each of `texts` as A.java. The commit of index N is by `Author N`."""
    stream = "".join(
        f"commit refs/heads/main\ncommitter Author {number} <a@example.com> {number} +0000\n"
        f"data 0\nM 644 inline A.java\ndata {len(text)}\n{text}\n"
        for number, text in enumerate(texts)
    )
    assert run_process("git", "fast-import", "--quiet", cwd=repo.path, input=stream).returncode == 0
    repo.run_git("reset", "--hard", "--quiet")


def test_age_finds_exact_commit_in_long_history(repo, get_inventory):
    choose = random.Random(1)
    lines, written, texts = [], {}, []
    for number in range(400):
        is_debt = choose.random() < 0.1
        # Half of the debts are copies, which only the code beside them tells apart.
        comment = choose.choice([CACHE, f"// TODO: rework part {number}"]) if is_debt else ""
        lines.insert(choose.randint(0, len(lines)), f"{comment}\nmeasureAndStoreStep{number}Now();")
        if is_debt:
            written[f"measureAndStoreStep{number}Now();"] = f"Author {number}"
        texts.append(build_java_class(*lines))
    import_versions(repo, texts)
    source = texts[-1].split("\n")
    assert {source[f["line"]]: f["author"] for f in get_inventory()["findings"]} == written


def test_trend_keeps_moved_debt_in_original_period(commit_on_date, get_inventory):
    commit_on_date("2020-01-10", {"A.java": build_java_class(CACHE, "one();", RETRY)})
    commit_on_date(
        "2020-03-10",
        {"A.java": build_java_class(CACHE), "B.java": build_java_class(RETRY, name="B")},
    )
    commit_on_date("2020-05-10", {"C.java": build_java_class(CACHE)})
    assert {f["path"]: f["added_in"] for f in get_inventory()["findings"]} == {
        "A.java": "2020-01-01",
        "B.java": "2020-01-01",
        "C.java": "2020-05-01",
    }


def test_report_computes_ages_and_trend_of_large_project(commit_on_date, get_inventory):
    commit_on_date("2020-01-10", {f"F{n}.java": build_java_class(CACHE) for n in range(320)})
    commit_on_date("2020-03-10", {"New.java": build_java_class(RETRY)})
    inventory = get_inventory()["findings"]
    assert Counter((f["age_days"], f["added_in"]) for f in inventory) == {
        (60, "2020-01-06"): 320,
        (0, "2020-03-09"): 1,
    }


def test_find_origins_does_not_depend_on_other_requested_debts(repo):
    """Each debt is absent from some versions, which a long stride skips and a short one reads."""
    rng = random.Random(2)
    comments = [f"// TODO: rework the handling of case {number}" for number in range(12)]
    is_present, texts = [False] * len(comments), []
    for number in range(300):
        for index, was_present in enumerate(is_present):
            is_present[index] = rng.random() < (0.99 if was_present else 0.3)
        lines = (f"{text}\nstep();" for text in compress(comments, is_present))
        texts.append(build_java_class(*lines, f"save({number});"))
    import_versions(repo, texts)
    project, head = open_project([str(repo.path)], {}), repo.run_git("rev-parse", "HEAD")
    document = project.read_document("A.java")
    debts = project.analyzer.find_debts(document)
    alone = [find_origins(project, head, document, [debt], {})[debt.offset] for debt in debts]
    assert alone and list(find_origins(project, head, document, debts, {}).values()) == alone


def test_find_origins_reads_no_history_for_known_debt(repo, monkeypatch):
    first = repo.commit_all(files={"A.java": build_java_class(CACHE)})
    head = repo.commit_all(files={"A.java": build_java_class(CACHE, "one();")})
    project, known = open_project([str(repo.path)], {}), {}

    def find_commits(*lines):
        document = Document("A.java", build_java_class(*lines))
        origins = find_origins(
            project, head, document, project.analyzer.find_debts(document), known
        )
        return [origin.commit for origin in origins.values()]

    find_commits(CACHE, "one();")
    monkeypatch.setattr(FileVersionIndex, "__init__", None)
    assert find_commits("zero();", CACHE, "one();") == [first]


def test_age_of_copy_with_identical_context_comes_from_its_commit(repo, get_inventory):
    def build_version(number):
        def build_block(name):
            padding = "lockTheQueueAndWaitUntilAllOfItsPendingTasksHaveFinished();"
            return [f"{name}();", padding, CACHE, padding]

        copy = build_block("copy") if number >= 10 else []
        original = build_block("original" if number < 12 else "renamed")
        return build_java_class(*copy, "separate();" * 30, *original, f"save({number});")

    import_versions(repo, map(build_version, range(49)))
    assert get_authors(get_inventory()) == ["Author 10", "Author 0"]


def test_age_ignores_unreadable_version_before_origin(repo, get_inventory):
    texts = [build_java_class(f"save({number});") for number in range(4)]
    texts += [build_java_class(CACHE, f"save({number});") for number in range(35)]
    texts[0] = "x" * (MAX_FILE_BYTES + 1)
    import_versions(repo, texts)
    assert get_authors(get_inventory()) == ["Author 4"]


def test_trend_obeys_nested_ignore_setting(commit_on_date, get_inventory):
    files = {f"{name}/A.java": build_java_class(CACHE) for name in ("core", "legacy")}
    commit_on_date("2020-01-01", {**files, "legacy/.satdlint.toml": f"ignore = {list(DEBT_RULES)}"})
    assert get_trend_counts(get_inventory()) == [("1 Jan", 1, 0)]
