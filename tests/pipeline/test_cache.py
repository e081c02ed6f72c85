"""A repeated run reads only changed files, and detects edits that Git's index does not."""

import os
import sqlite3
import sys
import time
from contextlib import closing

import pytest
from helpers import build_java_class, get_finding_locations, run_process

from satdlint.pipeline.cache import iter_stat_signatures
from satdlint.pipeline.executor import MIN_PARALLEL_FILES

pytestmark = pytest.mark.skipif(os.name == "nt", reason="every file is read there")
PLAIN, TAGGED = build_java_class("// Note a"), build_java_class("// TODO a")
DATABASE = ".git/satdlint/debt.sqlite"
LOG_OPENED_FILES = """
import os, satdlint.cli, sys
def log_open(event, arguments):
    if event == "open" and str(arguments[0]).endswith(".java"):
        # In one write, or the lines of two workers would mix.
        os.write(2, os.path.basename(arguments[0]).encode() + b"\\n")
sys.addaudithook(log_open)
satdlint.cli.main(["check", "--ignore=fault-prone"])
"""


@pytest.fixture
def large_repo(repo):
    repo.commit_all(
        files={f"F{n}.java": "class F {}\n" for n in range(MIN_PARALLEL_FILES)} | {"A.java": PLAIN}
    )
    return repo


def wait_until_stat_stable(repo):
    while not list(iter_stat_signatures(str(repo.path), ["A.java"])):
        time.sleep(0.02)


def get_findings(repo, *options):
    wait_until_stat_stable(repo)
    return get_finding_locations(repo.get_check_json("--ignore=fault-prone", *options))


def get_opened_files(repo):
    wait_until_stat_stable(repo)
    return set(run_process(sys.executable, "-c", LOG_OPENED_FILES, cwd=repo.path).stderr.split())


def edit_preserving_mtime(repo, content):
    """Write `content` to A.java, keeping its size and mtime."""
    file = repo.path / "A.java"
    before = file.stat()
    repo.write_file("A.java", content)
    os.utime(file, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert file.stat().st_size == before.st_size


def test_check_reads_only_changed_files(large_repo):
    assert len(get_opened_files(large_repo)) == MIN_PARALLEL_FILES + 1
    opened = {"unchanged": get_opened_files(large_repo)}
    large_repo.write_file("A.java", TAGGED)
    opened["edited"] = get_opened_files(large_repo)
    (large_repo.path / "A.java").touch()
    opened["touched"] = get_opened_files(large_repo)
    opened["unchanged again"] = get_opened_files(large_repo)
    assert opened == {
        "unchanged": set(),
        "edited": {"A.java"},
        "touched": {"A.java"},
        "unchanged again": set(),
    }


@pytest.mark.parametrize(
    "command",
    [
        ("update-index", "--assume-unchanged", "A.java"),
        ("update-index", "--skip-worktree", "A.java"),
        ("config", "core.trustctime", "false"),
    ],
)
def test_check_detects_edit_that_git_status_misses(large_repo, command):
    os.utime(large_repo.path / "A.java", (1e9 + 0.5, 1e9 + 0.5))
    large_repo.run_git("add", ".")
    large_repo.run_git(*command)
    before = get_findings(large_repo)
    edit_preserving_mtime(large_repo, TAGGED)
    assert large_repo.run_git("status", "--short") == ""
    assert (before, get_findings(large_repo)) == ([], [("A.java", 3)])


def test_check_detects_edits_within_one_clock_tick(large_repo):
    for content, expected in [(PLAIN, []), (TAGGED, [("A.java", 3)])] * 2:
        edit_preserving_mtime(large_repo, content)
        assert get_finding_locations(large_repo.get_check_json("--ignore=fault-prone")) == expected


def test_iter_stat_signatures_omits_recently_written_file(repo, monkeypatch):
    repo.write_file("A.java", PLAIN)
    written = (repo.path / "A.java").stat().st_ctime_ns
    for delay, count in ((10**7, 0), (10**10, 1)):
        monkeypatch.setattr(time, "time_ns", lambda delay=delay: written + delay)
        assert len(list(iter_stat_signatures(str(repo.path), ["A.java"]))) == count


def test_check_detects_edit_hidden_by_clean_filter(large_repo):
    large_repo.run_git("config", "filter.polite.clean", "sed s/TODO/Note/")
    large_repo.commit_all(files={".gitattributes": "A.java filter=polite\n"})
    before = get_findings(large_repo)
    large_repo.stage_files({"A.java": TAGGED})
    assert large_repo.run_git("status", "--short") == ""
    assert (before, get_findings(large_repo)) == ([], [("A.java", 3)])


def test_check_ignores_autocrlf_conversion(large_repo):
    large_repo.run_git("config", "core.autocrlf", "true")
    large_repo.commit_all(files={"A.java": TAGGED})
    before = large_repo.get_check_json()
    (large_repo.path / "A.java").unlink()
    large_repo.run_git("checkout", "A.java")
    assert b"\r\n" in (large_repo.path / "A.java").read_bytes()
    assert large_repo.get_check_json() == before == large_repo.get_check_json("--no-cache")


def test_cache_is_invalidated_by_encoding_attribute(large_repo):
    large_repo.write_file("A.java", build_java_class("// TODO \xe4\xe0").encode("latin-1"))
    wait_until_stat_stable(large_repo)
    for encoding, text in (("ISO-8859-1", "TODO \xe4\xe0"), ("CP1251", "TODO \u0434\u0430")):
        large_repo.commit_all(
            files={".gitattributes": f"A.java working-tree-encoding={encoding}\n"}
        )
        assert [
            debt["text"] for debt in large_repo.get_check_json("--ignore=fault-prone")["findings"]
        ] == [text]


COMMENTS = ["// This is an ugly workaround.", "f();", "/* TODO caf\xe9, see PROJ-1 */"]
MOVED_COMMENTS = ["g();", *COMMENTS, "g();", COMMENTS[0]]


def test_check_skips_encoder_for_cached_comments(large_repo):
    def is_numpy_imported(body):
        large_repo.write_file("A.java", build_java_class(*body))
        result = large_repo.run_satdlint("check", env={"PYTHONPROFILEIMPORTTIME": "1"})
        return "numpy" in result.stderr

    assert (is_numpy_imported(COMMENTS), is_numpy_imported(MOVED_COMMENTS)) == (True, False)


def test_check_of_cached_comments_equals_uncached_check(large_repo):
    for body in (COMMENTS, MOVED_COMMENTS):
        large_repo.write_file("A.java", build_java_class(*body))
        report = large_repo.get_check_json()
    assert {4, 6, 8} <= {line for _, line in get_finding_locations(report)}
    for format_option in ("--format=json", "--format=text"):
        uncached = large_repo.run_satdlint("check", format_option, "--no-cache")
        assert large_repo.run_satdlint("check", format_option).stdout == uncached.stdout


def test_check_detects_edit_of_symlink_target(large_repo):
    (large_repo.path / "Link.java").symlink_to("A.java")
    assert get_findings(large_repo) == []
    edit_preserving_mtime(large_repo, TAGGED)
    assert get_findings(large_repo) == [("A.java", 3), ("Link.java", 3)]


def read_cache_rows(repo):
    with closing(sqlite3.connect(repo.path / DATABASE)) as database:
        return set(database.execute("SELECT key, rowid FROM entries"))


def test_cache_rewrites_only_row_of_edited_file(large_repo):
    get_findings(large_repo)
    rows = read_cache_rows(large_repo)
    large_repo.write_file("A.java", TAGGED)
    get_findings(large_repo)
    assert [key for key, _ in read_cache_rows(large_repo) - rows] == ["'A.java'"]


def test_cache_follows_repeated_edits(large_repo):
    for content, expected in (TAGGED, [("A.java", 3)]), (PLAIN, []), (TAGGED, [("A.java", 3)]):
        large_repo.write_file("A.java", content)
        assert (get_findings(large_repo), get_opened_files(large_repo)) == (expected, set())


def test_cache_drops_row_of_deleted_file(large_repo):
    get_findings(large_repo)
    (large_repo.path / "A.java").unlink()
    large_repo.get_check_json("--ignore=fault-prone")
    assert "'A.java'" not in dict(read_cache_rows(large_repo))


def test_no_cache_writes_no_file(large_repo):
    large_repo.run_satdlint("check", "--no-cache")
    assert not (large_repo.path / ".git/satdlint").exists()


def test_cache_is_invalidated_by_tags(large_repo):
    large_repo.write_file("A.java", build_java_class("// ZORK a"))
    assert (get_findings(large_repo), get_findings(large_repo, "--tags=ZORK")) == (
        [],
        [("A.java", 3)],
    )


CORRUPTIONS = {
    "value": lambda data: data.replace(b"TODO a", b"TODO b"),
    "header": lambda data: b"not a database" + data,
    "truncated": lambda data: data[: len(data) // 2],
    "pages": lambda data: data[:4096] + data[:4095:-1],
    "empty": lambda data: b"",
}


@pytest.fixture
def cached_report(large_repo):
    large_repo.write_file("A.java", TAGGED)
    wait_until_stat_stable(large_repo)
    return large_repo.get_check_json("--ignore=fault-prone")


@pytest.mark.parametrize("corruption", CORRUPTIONS)
def test_corrupt_cache_changes_no_result_and_is_rebuilt(large_repo, cached_report, corruption):
    database = large_repo.path / DATABASE
    database.write_bytes(CORRUPTIONS[corruption](database.read_bytes()))
    assert (large_repo.get_check_json("--ignore=fault-prone"), get_opened_files(large_repo)) == (
        cached_report,
        set(),
    )


@pytest.mark.parametrize("lock", ["IMMEDIATE", "EXCLUSIVE"])
def test_locked_cache_changes_no_result(large_repo, cached_report, lock):
    (large_repo.path / "A.java").touch()
    with closing(sqlite3.connect(large_repo.path / DATABASE)) as database:
        database.execute(f"BEGIN {lock}")
        assert large_repo.get_check_json("--ignore=fault-prone") == cached_report


def test_read_only_cache_changes_no_result(large_repo, cached_report):
    (large_repo.path / "A.java").touch()
    database = large_repo.path / DATABASE
    # A write version above 2 makes SQLite open the file read-only, even for root.
    data = database.read_bytes()
    database.write_bytes(data[:18] + b"\3" + data[19:])
    database.chmod(0o400)
    assert large_repo.get_check_json("--ignore=fault-prone") == cached_report


def test_unwritable_cache_directory_changes_no_result(large_repo):
    large_repo.write_file(".git/satdlint", "a file")
    large_repo.write_file("A.java", TAGGED)
    assert get_findings(large_repo) == [("A.java", 3)]


def test_cached_ranks_follow_edit_commit_and_mailmap(repo):
    def get_ranks(*options):
        report = repo.get_check_json(*options)
        return report["files"], report["findings"]

    repo.commit_all(
        files={
            f"F{n}.java": build_java_class(*["f();"] * (n % 40)) for n in range(MIN_PARALLEL_FILES)
        }
    )
    results = [get_ranks()]

    def assert_ranks_changed():
        results.append(get_ranks())
        assert results[-1] == get_ranks("--no-cache") != results[-2]

    repo.write_file("F1.java", build_java_class(*["if (a) g();"] * 20))
    assert_ranks_changed()
    repo.run_git("commit", "-am", "Fix a crash", "--author=Kim <kim@example.invalid>")
    assert_ranks_changed()
    repo.write_file(".mailmap", "ci[bot] <ci@example.invalid> <kim@example.invalid>\n")
    assert_ranks_changed()
