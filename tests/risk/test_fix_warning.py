"""The warning on a change that rewrites a fix, in real repositories."""

import os
import re
import shutil

import pytest
from fix_helpers import BEFORE_FIX, FIX_SUBJECT, FIXED, GUARD, POOL, POOL_TEST, commit_fixed_pool
from helpers import PROJECT_ROOT, Repo, build_java_class

FIX_DATE = {"GIT_COMMITTER_DATE": "2026-05-12T12:00:00Z"}
ALTERED = FIXED.replace("(closed)", "(closed && strict)")
OTHER, OTHER_EDIT = "src/main/java/Other.java", build_java_class(*(f"g({n});" for n in range(6)))


@pytest.fixture
def fix(repo):
    return commit_fixed_pool(repo, FIX_DATE)


def get_staged_findings(repo, text=BEFORE_FIX, *arguments):
    repo.stage_files({POOL: text})
    return repo.get_check_json("--staged", *arguments)["findings"]


def clone_repository(repo, path, *options):
    repo.run_git("config", "uploadpack.allowFilter", "true")
    repo.run_git("clone", *options, repo.path.as_uri(), path)
    return Repo(path)


def test_staged_check_shows_removed_lines_fix_and_test(repo, fix):
    repo.stage_files({POOL: BEFORE_FIX})
    assert repo.run_satdlint("check", "--staged").stdout == (
        f"warning[fault-prone]: This change removes 3 lines of the fix {fix[:8]} 2026-05-12 "
        f"{FIX_SUBJECT}\n"
        f" --> {POOL}:5:9 in Pool.borrow\n"
        "  |\n"
        "5 - if (closed) {\n"
        '6 -     throw new IllegalStateException("pool is closed");\n'
        "7 - }\n"
        "  = Check that the bug stays fixed: run PoolTest\n\n"
        "satdlint: no debt added, 0 paid off; a fix rewritten in 1 file\n"
    )


def test_findings_are_equal_with_and_without_cache(repo, fix):
    cold = get_staged_findings(repo)
    assert get_staged_findings(repo) == get_staged_findings(repo, BEFORE_FIX, "--no-cache") == cold


def test_json_lists_rewritten_fix(repo, fix):
    assert get_staged_findings(repo)[0]["fixes"] == [
        {
            "commit": fix,
            "date": "2026-05-12",
            "subject": FIX_SUBJECT,
            "methods": ["borrow"],
            "rewritten_lines": 3,
            "test": POOL_TEST,
        }
    ]


@pytest.mark.parametrize("name", ["concise", "github", "sarif", "gitlab", "checkstyle"])
def test_every_format_names_fix(repo, fix, name):
    repo.stage_files({POOL: ALTERED})
    stdout = repo.run_satdlint("check", "--staged", f"--format={name}").stdout
    assert f"rewrites 1 line of the fix {fix[:8]} 2026-05-12 {FIX_SUBJECT}" in stdout


def test_worktree_check_warns_on_unstaged_edit(repo, fix):
    repo.write_file(POOL, BEFORE_FIX)
    assert len(repo.get_check_json("--worktree")["findings"]) == 1


def test_staged_check_ignores_large_edit_without_evidence(repo, fix):
    added = "".join(f"        if (a > {n}) f({n});\n" for n in range(900))
    assert get_staged_findings(repo, FIXED.replace("        idle.add", f"{added}idle.add")) == []


def test_staged_check_ignores_deleted_file(repo, fix):
    repo.run_git("rm", POOL)
    assert repo.get_check_json("--staged")["findings"] == []


def test_staged_check_ignores_suppressed_file(repo, fix):
    assert get_staged_findings(repo, f"// satdlint: ignore-file\n{BEFORE_FIX}") == []


@pytest.mark.parametrize(("year", "expected"), [(2033, 1), (2034, 0)])
def test_staged_check_ignores_fix_older_than_eight_years(repo, fix, year, expected):
    repo.commit_all("Release", env={"GIT_COMMITTER_DATE": f"{year}-06-01T12:00:00Z"})
    assert len(get_staged_findings(repo)) == expected


def test_staged_check_ignores_fix_by_bot(repo):
    commit_fixed_pool(repo, {"GIT_AUTHOR_NAME": "autofix[bot]"})
    assert get_staged_findings(repo) == []


def test_staged_check_ignores_feature_that_closes_issue(repo):
    repo.commit_all("Add a pool", {POOL: BEFORE_FIX})
    repo.commit_all("Add support for closing. Fixes #12", {POOL: FIXED})
    assert get_staged_findings(repo) == []


def test_staged_check_follows_renamed_file(repo, fix):
    repo.run_git("mv", POOL, "src/main/java/Store.java")
    repo.commit_all("Rename it")
    repo.stage_files({"src/main/java/Store.java": BEFORE_FIX})
    assert repo.get_check_json("--staged")["findings"][0]["fixes"][0]["commit"] == fix


@pytest.mark.parametrize("has_remote", [False, True])
@pytest.mark.parametrize(("branch", "expected"), [("main", 1), ("2.x", 1), ("feature", 0)])
def test_staged_check_ignores_only_fix_of_unmerged_branch(
    repo, tmp_path, has_remote, branch, expected
):
    repo.commit_all("Start")
    repo = clone_repository(repo, tmp_path / "clone") if has_remote else repo
    repo.run_git("switch", "-C", branch)
    commit_fixed_pool(repo)
    assert len(get_staged_findings(repo)) == expected


def test_branch_check_warns_on_fix_of_default_branch(repo, fix):
    repo.run_git("switch", "-c", "feature")
    repo.commit_all("Simplify it", {POOL: BEFORE_FIX})
    assert len(repo.get_check_json("--since=main")["findings"]) == 1


def test_staged_check_reports_three_warnings_with_revert_first(repo):
    paths = [f"src/P{n}.java" for n in range(5)]
    repo.commit_all("Start", dict.fromkeys(paths, BEFORE_FIX))
    repo.commit_all(FIX_SUBJECT, dict.fromkeys(paths, FIXED))
    altered = FIXED.replace("throw new", "report(new").replace('");', '"));')
    repo.stage_files(dict.fromkeys(paths, altered) | {paths[4]: BEFORE_FIX.replace("Pool", "P")})
    findings = repo.get_check_json("--staged")["findings"]
    assert [finding["path"] for finding in findings] == [paths[0], paths[1], paths[4]]


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({POOL: BEFORE_FIX, OTHER: OTHER_EDIT}, 1),
        ({POOL: ALTERED}, 1),
        ({POOL: ALTERED, OTHER: OTHER_EDIT}, 0),
        ({POOL: ALTERED, OTHER: OTHER_EDIT, POOL_TEST: "class PoolTest { int a; }\n"}, 1),
    ],
    ids=["revert", "sole edit", "part of a larger edit", "with a changed test"],
)
def test_staged_check_drops_weak_rewrite_if_fixes_are_frequent(repo, files, expected):
    for number in range(30):
        repo.commit_all(
            "Fix a crash", {"src/main/java/Cache.java": build_java_class(f"f({number});")}
        )
    commit_fixed_pool(repo)
    repo.stage_files(files)
    assert len(repo.get_check_json("--staged")["findings"]) == expected


@pytest.mark.parametrize(
    ("encode", "path"),
    [
        (lambda text: text.replace("\n", "\r\n").encode(), POOL),
        (lambda text: text.replace("\n", "\r").encode(), POOL),
        (lambda text: text.encode("utf-16"), POOL),
        (lambda text: text.replace("closed", "fermé").encode("latin-1"), POOL),
        (lambda text: text.replace("\n", " // Note.\n").encode(), POOL),
        (lambda text: text.replace("    ", "/* a */ ").encode(), POOL),
        (str.encode, "src/main/java/a b/Pool.java"),
        pytest.param(
            str.encode,
            "src/main/java/a\nb/Pool.java",
            marks=pytest.mark.skipif(os.name == "nt", reason="Windows forbids the name"),
        ),
    ],
)
def test_prefilter_keeps_rewritten_fix_in_any_file_format(repo, encode, path):
    repo.commit_all("Add a pool", {path: encode(BEFORE_FIX)})
    repo.commit_all(FIX_SUBJECT, {path: encode(FIXED)})
    repo.stage_files({path: encode(BEFORE_FIX)})
    assert len(repo.get_check_json("--staged")["findings"]) == 1


@pytest.mark.parametrize(
    ("base", "text"),
    [
        (FIXED, FIXED.replace(GUARD, f"/*\n{GUARD}*/\n")),
        (FIXED.replace("    ", "\t").replace(" {\n", "\n{\n"), BEFORE_FIX),
    ],
    ids=["commented out", "reformatted since"],
)
def test_prefilter_keeps_fix_whose_raw_lines_are_not_removed(repo, fix, base, text):
    repo.commit_all("Reformat it", {POOL: base})
    assert len(get_staged_findings(repo, text)) == 1


def test_staged_check_warns_on_restored_line_that_fix_deleted(repo):
    repo.commit_all("Add a pool", {POOL: BEFORE_FIX})
    repo.commit_all("Fix a deadlock", {POOL: BEFORE_FIX.replace("waitForEntry(timeout);", "")})
    assert "restores code" in get_staged_findings(repo)[0]["message"]


@pytest.mark.parametrize("option", ["--depth=1", "--filter=blob:none"])
def test_check_notes_missing_history_once(repo, fix, tmp_path, option):
    clone = clone_repository(repo, tmp_path / "clone", option)
    clone.stage_files({POOL: BEFORE_FIX})
    result = clone.run_satdlint("check", "--staged")
    assert (result.stdout, result.stderr.count("fetch-depth: 0")) == ("", 1)


def test_hook_notes_missing_history_once_per_clone(repo, fix, tmp_path):
    clone = clone_repository(repo, tmp_path / "clone", "--depth=1")
    clone.stage_files({POOL: BEFORE_FIX})
    assert ["history" in clone.run_satdlint("hook").stderr for _ in range(2)] == [True, False]


def test_hook_imports_no_ranking_without_recent_fix(repo, fix):
    repo.commit_all("Add a class", {"src/main/java/A.java": build_java_class("f();")})
    repo.stage_files({"src/main/java/A.java": build_java_class("g();")})
    stderr = repo.run_satdlint("hook", env={"PYTHONPROFILEIMPORTTIME": "1"}).stderr
    assert re.findall(r"risk\.(?:model|ranker|fix_\w+)|sqlite3", stderr) == []


def test_hook_imports_no_matching_if_edit_spares_fix(repo, fix):
    repo.stage_files({POOL: FIXED.replace("addLast", "addFirst")})
    stderr = repo.run_satdlint("hook", env={"PYTHONPROFILEIMPORTTIME": "1"}).stderr
    assert re.findall(r"risk\.(?:model|ranker|fix_\w+)|sqlite3", stderr) == []


def test_staged_check_warns_with_risk_model_of_0_1_0(repo, fix, tmp_path):
    shutil.copy(PROJECT_ROOT / "tests/released/risk.model", tmp_path / "risk.model")
    assert len(get_staged_findings(repo, BEFORE_FIX, "--models", tmp_path)) == 1
