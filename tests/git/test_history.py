import os
import random
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest
from helpers import Repo

from satdlint.config import Settings
from satdlint.git import commits as git_commits
from satdlint.git import history_index
from satdlint.git.commit_subjects import COSMETIC_FLAG, FIX_FLAG, TICKET_FLAG
from satdlint.git.history import load_history
from satdlint.git.repository import Repository
from satdlint.pipeline.model_loader import ModelLoader

DAY = 86_400
START = 1_500_000_000
CLASSIFIER = ModelLoader(Settings()).fix_classifier


def build_java_source(name, revision=0):
    fields = "".join(f"    int {name}{number};\n" for number in range(20))
    return f"class {name} {{\n{fields}    int edition = {revision};\n}}\n"


def build_commit_env(day, author="a"):
    date = f"{START + day * DAY} +0000"
    email = f"{author}@example.invalid"
    return {"GIT_AUTHOR_DATE": date, "GIT_COMMITTER_DATE": date, "GIT_AUTHOR_EMAIL": email}


def load_test_history(repo, revision="HEAD", store=True):
    """Return the history, and the number of commits that were read for it."""
    common_dir = repo.run_git("rev-parse", "--path-format=absolute", "--git-common-dir")
    progress_calls = []
    history = load_history(
        Repository(str(repo.path), common_dir),
        repo.run_git("rev-parse", revision),
        CLASSIFIER,
        store,
        lambda: progress_calls.append(1),
    )
    return history, len(progress_calls)


def import_commits(repo, commits):
    """Fast-import `commits`, each given as (parent marks, day, commands). Marks start at 1."""
    script = ""
    for mark, (parents, day, commands) in enumerate(commits, 1):
        script += f"commit refs/heads/b{mark}\nmark :{mark}\n"
        script += f"committer a <{mark % 3}@example.invalid> {START + day * DAY} +0000\n"
        script += f"data 4\n{'fix' if mark % 2 else 'add'}\n"
        for parent_index, parent in enumerate(parents):
            script += f"{'merge' if parent_index else 'from'} :{parent}\n"
        script += commands + "\n"
    subprocess.run(
        ["git", "fast-import", "--quiet"], cwd=repo.path, input=script.encode(), check=True
    )


def build_modify_command(path, text):
    return f"M 644 inline {path}\ndata {len(text)}\n{text}\n"


@pytest.fixture
def project(repo):
    repo.commit_all(
        "Start",
        {"a/Café.java": build_java_source("A"), "B.java": build_java_source("B")},
        env=build_commit_env(0),
    )
    repo.commit_all(
        "Fix a crash", {"a/Café.java": build_java_source("A", 1)}, env=build_commit_env(10, "b")
    )
    (repo.path / "a/Café.java").unlink()
    repo.commit_all(
        "Move it", {"b/Café.java": build_java_source("A", 2)}, env=build_commit_env(300)
    )
    repo.commit_all(
        "Fix the leak", {"b/Café.java": build_java_source("A", 3)}, env=build_commit_env(400, "B")
    )
    return repo


def test_get_file_history_follows_rename(project):
    history, read_count = load_test_history(project)
    assert (history.get_file_history("b/Café.java")[:5], read_count) == ((4, 2, 1, 2, 2), 4)


def test_get_file_history_measures_age_from_revision(project):
    history, _ = load_test_history(project)
    weight = 0.5 ** (400 / 365)
    assert history.get_file_history("B.java") == pytest.approx(
        (1, 0, 0, 0, 1, 0, weight, 400, weight / 2**0.5, 400, 0)
    )


def test_get_file_history_returns_zeros_for_unknown_path(project):
    history, _ = load_test_history(project)
    assert not any(history.get_file_history("Unknown.java"))


def test_load_history_rewinds_stored_index_to_older_revision(project):
    load_test_history(project)
    history, read_count = load_test_history(project, "HEAD~2")
    assert (history.get_file_history("a/Café.java")[:5], read_count) == ((2, 2, 1, 1, 2), 0)
    assert not any(history.get_file_history("b/Café.java"))


def test_get_file_history_restarts_for_new_file_at_renamed_path(project):
    project.commit_all(
        "Add another", {"a/Café.java": build_java_source("Other")}, env=build_commit_env(401)
    )
    history, _ = load_test_history(project)
    assert (
        history.get_file_history("a/Café.java").commit_count,
        history.get_file_history("b/Café.java").commit_count,
    ) == (1, 4)


def test_get_file_history_ignores_files_with_other_suffixes(project):
    project.commit_all("Draft", {"C.txt": build_java_source("C")}, env=build_commit_env(401))
    project.run_git("mv", "C.txt", "C.java")
    project.commit_all(
        "Import", {f"{n}.txt": str(n) for n in range(200)}, env=build_commit_env(402)
    )
    assert load_test_history(project)[0].get_file_history("C.java")[:2] == (1, 1)


def test_get_file_history_skips_bulk_commit_but_follows_its_renames(project):
    project.run_git("mv", "b", "c")
    project.commit_all(
        "Import", {f"F{n}.java": f"class F{n} {{}}" for n in range(100)}, env=build_commit_env(401)
    )
    history, _ = load_test_history(project)
    assert (
        history.get_file_history("c/Café.java").commit_count,
        history.get_file_history("F1.java").commit_count,
    ) == (4, 0)


def test_get_file_history_counts_merged_edit_of_old_path(project):
    project.run_git("switch", "--quiet", "--create", "side", "HEAD~2")
    project.commit_all(
        "Edit", {"a/Café.java": "// note\n" + build_java_source("A", 1)}, env=build_commit_env(20)
    )
    project.run_git("switch", "--quiet", "main")
    project.run_git("merge", "--quiet", "--no-edit", "side", env=build_commit_env(401))
    assert load_test_history(project)[0].get_file_history("b/Café.java").commit_count == 5


def test_load_history_reads_one_commit_after_commit_or_amend(project):
    load_test_history(project)
    project.commit_all("Edit", {"B.java": build_java_source("B", 1)}, env=build_commit_env(401))
    assert load_test_history(project)[1] == 1
    project.run_git("commit", "--quiet", "--amend", "-m", "Fix it", env=build_commit_env(402))
    history, read_count = load_test_history(project)
    assert (
        read_count,
        history.get_file_history("B.java").commit_count,
        history.get_file_history("B.java").fix_count,
    ) == (1, 2, 1)


@pytest.mark.parametrize("seed", range(4))
def test_incremental_index_equals_fresh_index_on_random_history(repo, monkeypatch, seed):
    monkeypatch.setattr(git_commits, "_BATCH_SIZE", 10)
    rng = random.Random(seed)
    paths = [f"F{number}.java" for number in range(6)]
    commits, trees = [], [{}]
    for mark in range(1, 41):
        recent_marks = range(max(1, mark - 6), mark)
        parents = rng.sample(
            recent_marks, min(len(recent_marks), rng.choice([0, *[1] * 12, 2, 2, 2, 3]))
        )
        tree = dict(trees[parents[0]]) if parents else {}
        path, other = rng.sample(paths, 2)
        if path in tree and rng.random() < 0.4:
            tree[other] = tree.pop(path)
            commands = f"R {path} {other}\n"
        else:
            tree[path] = tree.get(path, build_java_source(f"N{mark}")) + f"// {mark}\n"
            commands = build_modify_command(path, tree[path])
        trees.append(tree)
        commits.append((parents, rng.randrange(400), commands))
    import_commits(repo, commits)
    saved_count = 0
    for mark in rng.sample(range(1, 41), 20):
        (incremental, read_count), (fresh, fresh_read_count) = (
            load_test_history(repo, f"b{mark}"),
            load_test_history(repo, f"b{mark}", False),
        )
        assert list(map(incremental.get_file_history, paths)) == list(
            map(fresh.get_file_history, paths)
        )
        assert fresh_read_count == int(repo.run_git("rev-list", "--count", f"b{mark}"))
        saved_count += fresh_read_count - read_count
    assert saved_count > 0


def test_load_history_keeps_separate_index_for_distant_worktree(repo, tmp_path):
    linear_commits = [
        ([mark] if mark else [], mark, build_modify_command("A.java", build_java_source("A", mark)))
        for mark in range(250)
    ]
    import_commits(
        repo, [*linear_commits, ([2], 5, build_modify_command("B.java", build_java_source("B")))]
    )
    repo.run_git("worktree", "add", "--quiet", tmp_path / "linked", "b251")
    linked = Repo(tmp_path / "linked")
    assert [load_test_history(repo, "b250")[1], load_test_history(linked)[1]] == [250, 1]
    assert [load_test_history(repo, "b250")[1], load_test_history(linked)[1]] == [0, 0]


@pytest.mark.parametrize(
    "corrupt", [lambda data: b"", lambda data: data[:-9], lambda data: data[:-1] + b"\x7f"]
)
def test_load_history_rebuilds_corrupt_index(project, corrupt):
    expected = load_test_history(project)[0].get_file_history("b/Café.java")
    [file] = (project.path / ".git/satdlint").iterdir()
    file.write_bytes(corrupt(file.read_bytes()))
    history, read_count = load_test_history(project)
    assert (history.get_file_history("b/Café.java"), read_count) == (expected, 4)
    assert load_test_history(project)[1] == 0


def test_load_history_rebuilds_index_of_other_format(project, monkeypatch):
    load_test_history(project)
    monkeypatch.setattr(history_index, "FORMAT_VERSION", history_index.FORMAT_VERSION + 1)
    assert load_test_history(project)[1] == 4


def test_load_history_rebuilds_index_of_other_suffixes(project, monkeypatch):
    load_test_history(project)
    monkeypatch.setattr(history_index, "HISTORY_SUFFIXES", (".java", ".py"))
    assert load_test_history(project)[1] == 4


def test_load_history_writes_no_index_when_interrupted(project):
    def raise_interrupt():
        raise KeyboardInterrupt

    repository = Repository(str(project.path), str(project.path / ".git"))
    with pytest.raises(KeyboardInterrupt):
        load_history(
            repository, project.run_git("rev-parse", "HEAD"), CLASSIFIER, True, raise_interrupt
        )
    assert not (project.path / ".git/satdlint").exists()


def test_load_history_returns_equal_results_concurrently(project):
    with ThreadPoolExecutor(4) as pool:
        commit_counts = set(
            pool.map(
                lambda _: (
                    load_test_history(project)[0].get_file_history("b/Café.java").commit_count
                ),
                range(8),
            )
        )
    assert commit_counts == {4}
    assert load_test_history(project)[1] == 0


def test_load_history_succeeds_with_unwritable_index(project):
    (project.path / ".git/satdlint").write_text("in the way")
    assert load_test_history(project)[0].get_file_history("b/Café.java").commit_count == 4


def test_load_history_uses_no_index_file_without_store(project):
    load_test_history(project, store=False)
    assert not (project.path / ".git/satdlint").exists()
    load_test_history(project)
    assert load_test_history(project, store=False)[1] == 4


def test_load_history_ignores_git_config(project, monkeypatch):
    expected = load_test_history(project, store=False)[0].get_file_history("b/Café.java")
    project.write_file(".mailmap", "")
    project.write_file("personal", "<a@example.invalid> <b@example.invalid>\n")
    project.run_git("replace", "--graft", "HEAD")
    settings = (
        "diff.renames=false diff.renameLimit=1 core.quotePath=true log.showSignature=true "
        "log.mailmap=true color.ui=always i18n.logOutputEncoding=UTF-16 diff.orderFile=missing "
        "log.showRoot=false log.follow=true log.diffMerges=first-parent format.pretty=oneline "
        "diff.external=false core.abbrev=4 mailmap.file=personal diff.relative=true"
    )
    for setting in settings.split():
        project.run_git("config", *setting.split("="))
    monkeypatch.setenv("GIT_LITERAL_PATHSPECS", "1")
    assert load_test_history(project)[0].get_file_history("b/Café.java") == expected


def clone_repository(project, directory, *options):
    project.run_git("config", "uploadpack.allowFilter", "true")
    project.run_git("clone", "--quiet", "--no-checkout", *options, project.path.as_uri(), directory)
    return Repo(directory)


def test_load_history_returns_none_in_shallow_clone(project, tmp_path):
    assert load_test_history(clone_repository(project, tmp_path / "clone", "--depth=2"))[0] is None


@pytest.mark.parametrize(("object_filter", "commits"), [("blob:none", 4), ("tree:0", None)])
def test_load_history_fetches_nothing_in_partial_clone(
    project, tmp_path, monkeypatch, object_filter, commits
):
    monkeypatch.setenv("GIT_NO_LAZY_FETCH", "0")
    partial = clone_repository(project, tmp_path / "clone", f"--filter={object_filter}")
    packs = sorted(os.listdir(partial.path / ".git/objects/pack"))
    history, _ = load_test_history(partial)
    assert (history and history.get_file_history("b/Café.java").commit_count) == commits
    assert sorted(os.listdir(partial.path / ".git/objects/pack")) == packs


@pytest.mark.parametrize(
    ("subject", "expected"),
    [
        (b"fix(pool): close the socket", FIX_FLAG),
        (b"Bug 1234 - NPE in the parser", FIX_FLAG | TICKET_FLAG),
        (b"Fix a typo", COSMETIC_FLAG),
        (b"Fix issues found by SonarQube", COSMETIC_FLAG),
        (b"POOL-7: add a limit", TICKET_FLAG),
        (b"Add a prefix to debug output", 0),
        (b"Merge #12", TICKET_FLAG),
        (b"Read utf-8 and x509 at level 123", 0),
        (b"Prevent deadlock in close", FIX_FLAG),
        (b"Add CSV export. Fixes #12", TICKET_FLAG),
        (b"Fixes #12", FIX_FLAG | TICKET_FLAG),
        (b"Fix a flaky test", 0),
        (b"", 0),
    ],
)
def test_classify_subject_returns_expected_flags(subject, expected):
    assert CLASSIFIER.classify_subject(subject.decode()) == expected


@pytest.mark.parametrize(
    ("name", "address", "is_bot"),
    [
        ("dependabot[bot]", "1+dependabot[bot]@example.invalid", True),
        ("Mend Renovate", "bot@example.invalid", True),
        ("Renovate Bot", "updates@example.invalid", True),
        ("Scala Steward", "me@example.invalid", True),
        ("Release Bot", "ci@example.invalid", True),
        ("snyk-bot", "security@example.invalid", True),
        ("token", "project_7_bot_1a2b@example.invalid", True),
        ("Jan de Bot", "jan.bot@example.invalid", False),
        ("Talbot", "talbot@robot-works.example.invalid", False),
        ("Botond", "botond@example.invalid", False),
    ],
)
def test_get_file_history_ignores_bot_commit(project, name, address, is_bot):
    before = load_test_history(project)[0].get_file_history("B.java")
    env = build_commit_env(400) | {"GIT_AUTHOR_NAME": name, "GIT_AUTHOR_EMAIL": address}
    project.commit_all("Fix #12", {"B.java": build_java_source("B", 1)}, env=env)
    assert (load_test_history(project)[0].get_file_history("B.java") == before) == is_bot


@pytest.fixture(
    params=[
        "<a@example.invalid> <b@example.invalid>\n",
        "# Team\r\nÅsa <a@example.invalid>\r\nÅsa <B@example.invalid>\r\n",
    ]
)
def mailmap(request):
    return request.param


def test_load_history_applies_mailmap_to_stored_index(project, mailmap):
    assert load_test_history(project)[0].get_file_history("b/Café.java").author_count == 2
    project.write_file(".mailmap", mailmap)
    history, read_count = load_test_history(project)
    assert (history.get_file_history("b/Café.java").author_count, read_count) == (1, 0)


def test_load_history_applies_committed_mailmap_in_bare_clone(project, mailmap, tmp_path):
    project.commit_all("Add a mailmap", {".mailmap": mailmap}, env=build_commit_env(401))
    history, _ = load_test_history(clone_repository(project, tmp_path / "bare", "--bare"))
    assert history.get_file_history("b/Café.java").author_count == 1


def test_get_file_history_counts_fix_once_per_directory(project):
    project.commit_all(
        "Add",
        {"b/C.java": build_java_source("C"), "b/D.java": build_java_source("D")},
        env=build_commit_env(400),
    )
    project.commit_all(
        "Fix both",
        {"b/C.java": build_java_source("C", 1), "b/D.java": build_java_source("D", 1)},
        env=build_commit_env(765),
    )
    history, _ = load_test_history(project)
    assert [
        history.get_file_history(path).directory_fix_activity for path in ("b/Café.java", "B.java")
    ] == [1.5, 0]
    assert [history.get_file_history(path).idle_days for path in ("b/Café.java", "b/C.java")] == [
        365,
        0,
    ]


@pytest.mark.parametrize("object_format", ["sha1", "sha256"])
def test_get_recent_fix_blob_ids_follows_rename_and_rewind(tmp_path, object_format):
    repo = Repo(tmp_path)
    repo.run_git("init", "--quiet", f"--object-format={object_format}")
    repo.commit_all(files={"A.java": build_java_source("a")})
    fix = repo.commit_all("Fix a crash in close", {"A.java": build_java_source("a", 1)})
    repo.run_git("mv", "A.java", "B.java")
    repo.commit_all("Rename the class")
    repo.commit_all("Fix a deadlock in open", {"B.java": build_java_source("a", 2)})
    load_test_history(repo)
    history, _ = load_test_history(repo, "HEAD~")
    expected = tuple(repo.run_git("rev-parse", f"{fix}~:A.java", f"{fix}:A.java").split())
    assert history.get_recent_fix_blob_ids("B.java") == [expected]
