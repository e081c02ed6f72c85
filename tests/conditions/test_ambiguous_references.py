import pytest
from helpers import Repo, build_java_class

from satdlint.conditions.milestones import find_milestone
from satdlint.conditions.tickets import find_ticket
from satdlint.detection.owners import find_owner
from satdlint.pipeline.executor import MIN_PARALLEL_FILES


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("FIXME Workaround #7427", "#7427"),
        ("TODO remove hack #1234", "#1234"),
        ("TODO(WebShop-38): add paging", "WebShop-38"),
        ("TODO remove workaround #2", None),
        ("TODO (kim) see 47631, may go", "see 47631"),
        ("TODO 11682", "11682"),
    ],
)
def test_find_ticket_distinguishes_tickets_from_ordinals(text, expected):
    assert find_ticket(text) == expected


def test_find_owner_returns_none_for_camel_case_ticket_key():
    assert find_owner("TODO(WebShop-38): add paging", "TODO") is None


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("TODO: use the same logic as the router in 2.6.x.", None),
        (
            "TODO: the plugin changed its default in 2.18, but we leave it off until that settles",
            None,
        ),
        ("TODO: drop the id once 3.0 is out of the picture", None),
        ("TODO [>=2.0.0]: drop the shim", "2.0.0"),
    ],
)
def test_find_milestone_returns_only_planned_versions(text, expected):
    assert find_milestone(text) == expected


@pytest.mark.parametrize(
    "comment",
    [
        ("/** <li>TODO: handle overflow", " * <li>Rounding follows PROJ-123 */"),
        ("// TODO: handle overflow", "// -----", "// Rounding follows PROJ-123"),
    ],
)
def test_check_ignores_ticket_in_another_paragraph(repo, comment):
    repo.stage_files({"A.java": build_java_class(*comment)})
    assert [finding.get("ticket") for finding in repo.get_check_json()["findings"]] == [None]


def get_field_values(repo, comment, field, *arguments):
    repo.stage_files({"A.java": build_java_class(comment)})
    return [finding[field] for finding in repo.get_check_json(*arguments)["findings"]]


@pytest.mark.parametrize("arguments", [(), ("--staged",)])
@pytest.mark.parametrize(
    ("subject", "comment", "expected"),
    [
        ("PAY-1: add refunds", "// TODO: this breaks PAY-88 refunds", "PAY-88"),
        ("Add refunds", "// TODO: this breaks PAY-88 refunds", "PAY-88"),
        ("[PAY-1] Add refunds", "// TODO: recheck PAY-88 refunds", "PAY-88"),
        ("Add refunds (PAY-1, PAY-2)", "// TODO: recheck PAY-88 refunds", "PAY-88"),
        ("Read ITF-14 labels", "// TODO: recheck ITF-14 barcodes", None),
        ("PAY-1: add refunds", "// TODO: ITF-14 barcodes need a check digit", None),
        ("PAY-1: add refunds", "// TODO: SHOP-12 add paging", "SHOP-12"),
        ("PAY-1: add refunds", "// TODO: waiting for Pay-2109", "Pay-2109"),
        ("PAY-1: add refunds", "// TODO - Pay 1388 - this fails", "Pay 1388"),
        ("UTF-8 by default", "// TODO: support UTF-16 too", None),
    ],
)
def test_check_resolves_doubtful_key_from_commit_subjects(
    repo, arguments, subject, comment, expected
):
    repo.commit_all(subject, {"B.java": build_java_class(name="B")})
    assert get_field_values(repo, comment, "ticket", *arguments) == [expected]


def test_check_finds_ordinary_ticket_in_shallow_clone(repo, tmp_path):
    repo.commit_all("SHOP-1: add the cart")
    repo.commit_all("Tidy up", {"A.java": build_java_class("// TODO: remove after SHOP-12")})
    repo.run_git("clone", "--depth=1", repo.path.as_uri(), tmp_path / "clone")
    (finding,) = Repo(tmp_path / "clone").get_check_json()["findings"]
    assert finding["ticket"] == "SHOP-12"


@pytest.mark.parametrize(
    ("comment", "expected"),
    [
        ("// TODO: remove in 2.1", "2.1"),
        ("// TODO: remove in 3.2", "3.2"),
        ("// TODO: remove in 5.0", "5.0"),
        ("// TODO: remove in 1.4", "1.4"),
        ("// TODO: remove in 2.18", None),
        ("// TODO: remove in 25.0", None),
        ("// TODO: remove in 3.1.4", "3.1.4"),
        ("// TODO: remove in 3.0.9", None),
        ("// TODO [>=25.0]: drop the shim", "25.0"),
    ],
)
def test_check_rejects_milestone_that_release_tags_rule_out(repo, comment, expected):
    repo.commit_all()
    for tag in ("v2.0.0", "shop-2.1.0", "3.0", "release/3.1.2"):
        repo.run_git("tag", tag)
    assert get_field_values(repo, comment, "milestone") == [expected]


def test_check_resolves_ambiguous_key_with_warm_cache(repo):
    files = {
        f"B{index}.java": build_java_class(name=f"B{index}") for index in range(MIN_PARALLEL_FILES)
    }
    repo.commit_all(
        "Add refunds", files | {"A.java": build_java_class("// TODO: recheck PAY-88 refunds")}
    )
    repo.get_check_json()
    repo.commit_all("PAY-2", {"C.java": build_java_class(name="C")})
    debts = [
        finding for finding in repo.get_check_json()["findings"] if finding["rule"] != "fault-prone"
    ]
    assert [debt["ticket"] for debt in debts] == ["PAY-88"]
