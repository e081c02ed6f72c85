import json

import pytest
from helpers import build_java_class

GATE = ("--check-tickets", "--fail-on", "overdue")


@pytest.fixture
def environment(server):
    server.issues |= {
        "acme/shop#1": {"state": "closed", "state_reason": "completed"},
        "acme/shop#2": {"state": "closed", "state_reason": "not_planned"},
        "other/lib#1": {"state": "closed", "state_reason": "completed"},
    }
    return server.get_environment("graphql")


def stage_debt(repo, ticket):
    repo.stage_files({"A.java": build_java_class(f"// TODO({ticket}): remove the retry")})


@pytest.mark.parametrize("command", [["check"], ["check", "--staged"], ["hook"]])
@pytest.mark.parametrize(
    ("ticket", "expected_status"), [("#1", 1), ("#2", 0), ("#3", 0), ("other/lib#1", 0)]
)
def test_overdue_gate_fires_only_for_own_fixed_ticket(
    repo, environment, command, ticket, expected_status
):
    stage_debt(repo, ticket)
    assert repo.run_satdlint(*command, *GATE, env=environment).returncode == expected_status


def test_check_json_has_ticket_condition(repo, environment):
    stage_debt(repo, "#1")
    [finding] = repo.get_check_json("--check-tickets", env=environment)["findings"]
    assert finding["condition"] == {
        "kind": "ticket",
        "subject": "#1",
        "required": "fixed",
        "actual": "fixed",
        "status": "met",
    }


def test_check_text_says_why_ticket_was_closed(repo, environment):
    stage_debt(repo, "#2")
    output = repo.run_satdlint("check", *GATE, env=environment).stdout
    assert "waits for #2; it was closed as not planned" in output


def test_report_json_has_ticket_condition(repo, environment):
    stage_debt(repo, "#1")
    repo.commit_all()
    result = repo.run_satdlint("report", "--format=json", "--check-tickets", env=environment)
    assert json.loads(result.stdout)["findings"][0]["condition"]["status"] == "met"


@pytest.mark.parametrize(("value", "expected_status"), [("true", 1), ("false", 0), ("yes", 2)])
def test_action_obeys_check_tickets_input(repo, environment, value, expected_status):
    stage_debt(repo, "#1")
    repo.commit_all()
    inputs = {"SATDLINT_BASE": "none", "SATDLINT_FAIL_ON": "overdue"}
    result = repo.run_satdlint(
        "action", env=environment | inputs | {"SATDLINT_CHECK_TICKETS": value}
    )
    assert result.returncode == expected_status


@pytest.mark.parametrize("settings", ["", "check-tickets = true"])
def test_check_sends_no_request_without_flag(repo, server, environment, settings):
    repo.write_file(".satdlint.toml", settings)
    stage_debt(repo, "#1")
    repo.run_satdlint("check", env=environment | {"SATDLINT_CHECK_TICKETS": "true"})
    assert server.requests == []


def test_check_takes_no_host_from_remote(repo, server):
    repo.run_git("remote", "add", "origin", f"{server.url}/acme/shop.git")
    stage_debt(repo, "#1")
    result = repo.run_satdlint("check", *GATE, env={"GITHUB_TOKEN": "secret"})
    assert "no tracker is configured" in result.stderr and server.requests == []


@pytest.mark.parametrize(
    ("flags", "token", "expected_count"),
    [([], "secret", 1), (["--no-cache"], "secret", 2), ([], "b", 2)],
)
def test_check_caches_answers_by_token(repo, server, environment, flags, token, expected_count):
    stage_debt(repo, "#1")
    repo.run_satdlint("check", *GATE, env=environment)
    repo.run_satdlint("check", *GATE, *flags, env=environment | {"GITHUB_TOKEN": token})
    assert len(server.requests) == expected_count


def test_check_passes_gate_and_exits_when_tracker_never_answers(repo, server, environment):
    server.intercept = lambda request: server.stopped.wait() and None
    stage_debt(repo, "#1")
    result = repo.run_satdlint("check", *GATE, env=environment | {"SATDLINT_TICKET_TIMEOUT": "1"})
    assert (result.returncode, (result.stdout + result.stderr).count("no answer")) == (0, 1)


@pytest.mark.parametrize(("flags", "is_imported"), [([], False), (["--check-tickets"], True)])
def test_hook_imports_http_client_only_under_flag(repo, environment, flags, is_imported):
    stage_debt(repo, "#1")
    result = repo.run_satdlint("hook", *flags, env=environment | {"PYTHONPROFILEIMPORTTIME": "1"})
    assert ("httpx2" in result.stderr) == is_imported
