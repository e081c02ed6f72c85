"""Runs action.yml's own steps, as a runner would, on a checkout like actions/checkout's."""

import json
import re
import shutil
import sys
from pathlib import Path

import pytest
import yaml
from helpers import PROJECT_ROOT, Repo, build_java_class, run_process

pytestmark = [
    pytest.mark.skipif(shutil.which("bash") is None, reason="needs bash"),
    pytest.mark.xdist_group("action"),
]

ACTION = yaml.safe_load((PROJECT_ROOT / "action.yml").read_text())
SETUP, FIND, RESTORE, INSTALL, SAVE, CHECK = ACTION["runs"]["steps"]
NO_COMMIT = "0" * 40
SETUP_OUTPUTS = {"steps.python.outputs.python-path": str(Path(sys.executable).resolve())}


def run_step(step, directory, temp_directory, env, context):
    def expand_expressions(text):
        return re.sub(r"\$\{\{ (.*?) \}\}", lambda match: (SETUP_OUTPUTS | context)[match[1]], text)

    assert "${{" not in step["run"]
    files = {name: temp_directory / name for name in ("GITHUB_OUTPUT", "GITHUB_STEP_SUMMARY")}
    for file in files.values():
        file.write_text("")
    env = {**env, **{name: str(file) for name, file in files.items()}}
    env |= {name: expand_expressions(value) for name, value in step.get("env", {}).items()}
    shell = (shutil.which("bash"), "--noprofile", "--norc", "-eo", "pipefail", "-c", step["run"])
    result = run_process(
        *shell, cwd=directory / expand_expressions(step.get("working-directory", ".")), env=env
    )
    result.outputs = dict(
        line.split("=", 1) for line in files["GITHUB_OUTPUT"].read_text().splitlines()
    )
    result.summary = files["GITHUB_STEP_SUMMARY"].read_text("utf-8")
    result.annotated = re.findall(r"(?m)^::(?:warning|error) file=([^,]*)", result.stdout)
    return result


def run_find_step(source, temp_directory, **env):
    env |= {"RUNNER_TEMP": str(temp_directory), "GITHUB_ACTION_PATH": str(source)}
    return run_step(FIND, temp_directory, temp_directory, env, {})


def run_install_step(source, temp_directory, **env):
    context = {
        f"steps.find.outputs.{k}": v
        for k, v in run_find_step(source, temp_directory).outputs.items()
    }
    result = run_step(
        INSTALL, temp_directory, temp_directory, env | {"GITHUB_ACTION_PATH": str(source)}, context
    )
    assert result.returncode == 0, result.stdout + result.stderr
    return result.outputs["python"]


@pytest.fixture(scope="module")
def runner_temp(tmp_path_factory):
    temp_directory = tmp_path_factory.mktemp("runner")
    (temp_directory / "venv.py").write_text("raise SystemExit('planted')")
    return temp_directory


@pytest.fixture(scope="module")
def python(source_copy, runner_temp):
    return run_install_step(source_copy, runner_temp)


@pytest.fixture
def origin(repo):
    """`topic` forks from `main`, adds one debt and pays one off; `main` has moved on."""
    repo.run_git("config", "uploadpack.allowAnySHA1InWant", "true")
    repo.root = repo.commit_all(files={"Old.java": build_java_class("// TODO an old one")})
    repo.fork = repo.commit_all(
        files={"Paid.java": build_java_class("// TODO drop the legacy reader")}
    )
    repo.run_git("checkout", "-b", "topic")
    repo.commit_all(
        files={
            "New.java": build_java_class("// TODO <img src=x> | `retry` @team"),
            "json.py": "1/0",
        }
    )
    repo.commit_all(files={"Paid.java": build_java_class()})
    repo.topic = repo.commit_all()
    repo.run_git("checkout", "main")
    repo.main = repo.commit_all(files={"Main.java": build_java_class("// FIXME wrong sum")})
    repo.run_git("checkout", "-b", "trial")
    repo.run_git("merge", "--no-edit", "topic")
    repo.merge = repo.run_git("rev-parse", "HEAD")
    return repo


@pytest.fixture
def run_job(origin, python, tmp_path):
    def run_event(name, event, commit, env=(), fetch_option="--depth=1", **inputs):
        shutil.rmtree(tmp_path / "checkout", ignore_errors=True)
        checkout = Repo.create_empty(tmp_path / "checkout")
        checkout.run_git("remote", "add", "origin", origin.path.as_uri())
        checkout.run_git("fetch", "--no-tags", fetch_option, "origin", commit)
        checkout.run_git("checkout", "--detach", commit)
        file = tmp_path / "event.json"
        file.write_text(json.dumps({"repository": {"default_branch": "main"}, **event}))
        context = {"steps.install.outputs.python": python}
        for key, details in ACTION["inputs"].items():
            context[f"inputs.{key}"] = inputs.get(key.replace("-", "_"), details.get("default", ""))
        env = {"GITHUB_EVENT_NAME": name, "GITHUB_EVENT_PATH": str(file), **dict(env)}
        env["GITHUB_WORKSPACE"] = str(checkout.path)
        result = run_step(CHECK, checkout.path, tmp_path, env, context)
        result.checkout = checkout
        return result

    return run_event


def build_pull_request_event(origin):
    return {"pull_request": {"base": {"sha": origin.fork}, "head": {"sha": origin.topic}}}


def test_action_writes_summary_if_sarif_is_unwritable(run_job, origin):
    result = run_job(
        "pull_request", build_pull_request_event(origin), origin.merge, sarif="New.java/debt.sarif"
    )
    assert (
        result.returncode == 2
        and "::error title=satdlint::input sarif: cannot write" in result.stdout
    )
    assert "1 debt added" in result.summary and result.outputs["added"] == "1"


@pytest.fixture
def pull_request_job(run_job, origin):
    event = build_pull_request_event(origin)
    return run_job("pull_request", event, origin.merge, sarif="out/debt.sarif")


def test_action_reports_only_debt_of_pull_request(pull_request_job):
    job = pull_request_job
    sarif = json.loads((job.checkout.path / "out" / "debt.sarif").read_text())
    assert (job.returncode, job.annotated, len(sarif["runs"][0]["results"])) == (0, ["New.java"], 1)


def test_action_sets_each_declared_output(pull_request_job):
    outputs = pull_request_job.outputs
    assert outputs.keys() == ACTION["outputs"].keys()
    assert (outputs["added"], outputs["paid-off"]) == ("1", "1")


def test_action_summary_counts_debt_and_quotes_it_as_code(pull_request_job):
    assert "1 debt added, 1 paid off" in pull_request_job.summary
    assert "`` TODO <img src=x> | `retry` @team ``" in pull_request_job.summary


def test_action_fetches_only_the_base_commit(pull_request_job):
    objects = pull_request_job.checkout.run_git("cat-file", "--batch-all-objects", "--batch-check")
    assert objects.count("commit") == 2


@pytest.mark.parametrize(
    ("fetch_option", "expected"),
    [
        ("--depth=1", ["`fetch-depth: 0`"]),
        ("--filter=blob:none", ["no `filter` or `sparse-checkout`"]),
        ("--no-filter", []),
    ],
)
def test_action_notice_names_checkout_input_for_history(run_job, origin, fetch_option, expected):
    origin.run_git("config", "uploadpack.allowFilter", "true")
    event = build_pull_request_event(origin)
    result = run_job("pull_request", event, origin.merge, fetch_option=fetch_option)
    assert re.findall(r"(?m)^::notice .*actions/checkout (.*), or", result.stdout) == expected


def test_action_summary_equals_markdown_format(run_job, origin):
    env = {"GITHUB_SERVER_URL": "https://code.example", "GITHUB_REPOSITORY": "team/shop"}
    result = run_job("pull_request", build_pull_request_event(origin), origin.topic, env)
    arguments = ("check", "--format=markdown", "--since", origin.fork)
    env["PYTHONSAFEPATH"] = "1"  # The checkout has a json.py.
    assert result.summary == result.checkout.run_satdlint(*arguments, env=env).stdout


def test_action_gates_checkout_of_pull_request_head(run_job, origin):
    result = run_job(
        "pull_request", build_pull_request_event(origin), origin.topic, fail_on="untracked, overdue"
    )
    assert (result.returncode, result.annotated, result.outputs["failing"]) == (
        1,
        ["New.java"],
        "1",
    )
    assert "add a ticket" in result.summary


def test_action_fails_on_checkout_of_base(run_job, origin):
    result = run_job("pull_request_target", build_pull_request_event(origin), origin.main)
    assert result.returncode == 2 and "allow-unsafe-pr-checkout" in result.stdout


def test_action_fails_on_unrelated_merge_commit(run_job, origin):
    origin.run_git("checkout", "-b", "other", origin.fork)
    origin.commit_all()
    origin.run_git("checkout", "main")
    origin.run_git("merge", "--no-edit", "other")
    result = run_job(
        "pull_request_target", build_pull_request_event(origin), origin.run_git("rev-parse", "HEAD")
    )
    assert result.returncode == 2 and "not this pull request" in result.stdout


def test_action_ignores_commits_after_pull_request_head(run_job, origin):
    later = origin.commit_all(files={"Later.java": build_java_class("// TODO not of this request")})
    assert run_job("pull_request_target", build_pull_request_event(origin), later).annotated == [
        "New.java"
    ]


@pytest.fixture
def merged_topic(origin):
    """`topic` after it has merged `main`, and added one more debt."""
    origin.run_git("checkout", "topic")
    origin.run_git("merge", "--no-edit", "main")
    return origin.commit_all(files={"Own.java": build_java_class("// TODO cache the lookup")})


def test_action_ignores_debt_merged_into_pushed_branch(run_job, origin, merged_topic):
    event = {"ref": "refs/heads/topic", "before": origin.topic}
    assert run_job("push", event, merged_topic).annotated == ["Own.java"]


def test_action_ignores_debt_merged_into_pull_request(run_job, origin, merged_topic):
    event = {"pull_request": {"base": {"sha": origin.fork, "ref": "main"}, "head": {}}}
    event["pull_request"]["head"]["sha"] = merged_topic
    assert sorted(run_job("pull_request", event, merged_topic).annotated) == [
        "New.java",
        "Own.java",
    ]


def test_action_counts_debt_removed_by_push(run_job, origin):
    origin.run_git("checkout", "topic")
    after = origin.commit_all(files={"New.java": build_java_class()})
    result = run_job("push", {"ref": "refs/heads/topic", "before": origin.topic}, after)
    assert (result.outputs["added"], result.outputs["paid-off"]) == ("0", "1")


def test_action_uploads_whole_tree_and_gates_only_the_push(run_job, origin):
    event = {"ref": "refs/heads/main", "before": origin.fork}
    result = run_job("push", event, origin.main, sarif="debt.sarif", fail_on="debt")
    (sarif,) = json.loads((result.checkout.path / "debt.sarif").read_text())["runs"]
    assert (len(sarif["results"]), result.outputs["failing"]) == (3, "1")


def test_action_trusts_checkout_of_another_user(run_job, origin):
    env = {"GIT_TEST_ASSUME_DIFFERENT_OWNER": "1", "GIT_CONFIG_COUNT": "1"}
    env |= {"GIT_CONFIG_KEY_0": "core.abbrev", "GIT_CONFIG_VALUE_0": "12"}
    assert "dubious ownership" in run_process("git", "status", cwd=origin.path, env=env).stderr
    assert sorted(run_job("schedule", {}, origin.fork, env).annotated) == ["Old.java", "Paid.java"]


def test_action_reports_all_languages_as_utf8(run_job, origin):
    comment = "// TODO 処理 the timeout of {}\n"
    files = {name: comment.format(name) for name in ("A.kt", "build.gradle", "B.scala")}
    files["pom.xml"] = "<project><!-- TODO drop this pin --></project>"
    event, after = (
        {"ref": "refs/heads/main", "before": origin.merge},
        origin.commit_all(files=files),
    )
    result = run_job("push", event, after, {"LC_ALL": "POSIX", "PYTHONCOERCECLOCALE": "0"})
    assert sorted(result.annotated) == sorted(files) and "処理" in result.stdout
    assert run_job("push", event, after, languages="kotlin, java").annotated == ["A.kt"]


@pytest.mark.parametrize(
    ("setting", "input_value", "is_loaded"),
    [("true", "", True), ("true", "false", False), ("false", "", False), ("false", "true", True)],
)
def test_deep_input_overrides_setting(run_job, origin, setting, input_value, is_loaded):
    """The error about a damaged encoder shows that it was loaded."""
    files = {".satdlint.toml": f'deep = {setting}\nmodels = "m"', "m/deep.model": "junk"}
    result = run_job("schedule", {}, origin.commit_all(files=files), deep=input_value)
    assert (result.returncode, "deep" in result.stderr) == (2 if is_loaded else 0, is_loaded)


def test_install_step_reuses_restored_environment(python, source_copy, runner_temp):
    assert run_install_step(source_copy, runner_temp, PIP_NO_INDEX="1") == python
    assert RESTORE["with"] == SAVE["with"]


def test_cache_key_changes_with_installed_files(source_copy, tmp_path):
    source = shutil.copytree(source_copy, tmp_path / "source")
    keys = [run_find_step(source, tmp_path).outputs["key"]]
    assert run_find_step(source_copy, tmp_path).outputs["key"] == keys[0]
    for name in ("satdlint/cli/__init__.py", "bundled_models/risk.model", "pyproject.toml"):
        with open(source / name, "ab") as file:
            file.write(b"\n")
        keys.append(run_find_step(source, tmp_path).outputs["key"])
    keys.append(run_find_step(source, source).outputs["key"])
    assert len(set(keys)) == 5


def test_action_and_hooks_request_the_required_python():
    version = (PROJECT_ROOT / ".python-version").read_text().strip()
    hooks = yaml.safe_load((PROJECT_ROOT / ".pre-commit-hooks.yaml").read_text())
    assert SETUP["with"] == {"python-version": version, "update-environment": False}
    assert {hook["language_version"] for hook in hooks} == {f"python{version}"}


def test_action_runs_without_python_on_path(source_copy, tmp_path):
    assert run_find_step(source_copy, tmp_path, PATH=str(tmp_path)).returncode == 0


@pytest.mark.parametrize("name", ["satdlint.yml", "satdlint-gate.yml"])
def test_example_workflow_runs_in_a_merge_queue(name):
    workflow = yaml.safe_load((PROJECT_ROOT / "examples" / "workflows" / name).read_text())
    assert "merge_group" in workflow[True]  # YAML 1.1 reads the key `on` as a boolean.


def test_each_action_is_pinned_to_one_version():
    files = [
        PROJECT_ROOT / "action.yml",
        PROJECT_ROOT / "docs/ci.md",
        *PROJECT_ROOT.glob("examples/workflows/*"),
    ]
    text = "".join(file.read_text("utf-8") for file in files)
    pins = set(re.findall(r"uses: actions/([\w-]+)\S*@(\w+)", text))
    assert pins == {("checkout", "v7"), ("setup-python", "v7"), ("cache", "v6")}


def test_action_checks_merge_group(run_job, origin):
    event = {"merge_group": {"base_sha": origin.main, "head_sha": origin.merge}}
    assert run_job("merge_group", event, origin.merge).annotated == ["New.java"]


@pytest.mark.parametrize(
    ("branch", "before", "forced", "expected"),
    [
        ("main", "root", False, ["Main.java", "Paid.java"]),
        ("topic", NO_COMMIT, False, ["New.java"]),
        ("topic", "1" * 40, True, ["New.java"]),
        ("main", NO_COMMIT, False, ["Main.java", "Old.java", "Paid.java"]),
    ],
    ids=["plain", "new-branch", "forced", "first"],
)
def test_action_checks_pushed_range(run_job, origin, branch, before, forced, expected):
    event = {
        "ref": f"refs/heads/{branch}",
        "before": getattr(origin, before, before),
        "forced": forced,
    }
    result = run_job("push", event, getattr(origin, branch))
    assert (result.returncode, sorted(result.annotated)) == (0, expected), result.stderr


def test_action_checks_whole_tree_on_schedule(run_job, origin):
    result = run_job("schedule", {}, origin.main, exclude="Old.java\nPaid.java")
    assert result.annotated == ["Main.java"]


def test_action_compares_with_base_input(run_job, origin):
    assert run_job("workflow_dispatch", {}, origin.topic, base="main").annotated == ["New.java"]


@pytest.mark.parametrize("name", ["fail_on", "base"])
def test_action_never_executes_input(run_job, origin, name):
    result = run_job(
        "schedule", {}, origin.main, **{name: '--upload-pack=touch ran;"; touch ran; "'}
    )
    assert result.returncode == 2 and not (result.checkout.path / "ran").exists()


@pytest.mark.skipif(shutil.which("actionlint") is None, reason="needs actionlint")
def test_example_workflows_pass_actionlint(repo):
    repo.write_file("action.yml", (PROJECT_ROOT / "action.yml").read_bytes())
    for example in (PROJECT_ROOT / "examples" / "workflows").iterdir():
        # With a local path, actionlint checks the inputs against action.yml too.
        local = example.read_text().replace("YOUR-ORG/satdlint@main", "./")
        repo.write_file(f".github/workflows/{example.name}", local)
    result = run_process("actionlint", cwd=repo.path)
    assert result.returncode == 0, result.stdout + result.stderr
