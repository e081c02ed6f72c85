"""The age, author, impact and condition in a debt's hover."""

import re
from datetime import date

import pytest
from debt_samples import HIGH_IMPACT
from helpers import Repo, build_java_class

from satdlint.lsp.hover import format_age

DEBT = "// TODO close the café stream"
AUTHOR = {"GIT_AUTHOR_NAME": "Ada *L*", "GIT_AUTHOR_DATE": "2019-03-04T12:00:00Z"}


async def get_hover_field(editor, file, label, text=None):
    """Return the value after `label` in the hover of the first debt, or None."""
    await editor.open_file(file, text)
    position = editor.get_diagnostics(file)[0].range.start
    while "still reading" in (value := (await editor.get_hover(file, position)).value):
        pass
    return next(iter(re.findall(rf"(?m)^{label}: (.*)", value)), None)


async def test_hover_names_first_author_after_rename_and_reformatting(repo, editor):
    calls = [f"call{number}();" for number in range(20)]
    commit = repo.commit_all(files={"A.java": build_java_class(DEBT, *calls)}, env=AUTHOR)
    (repo.path / "A.java").unlink()
    repo.commit_all(files={"B.java": build_java_class(f"f();   {DEBT}", *calls)})
    unsaved_text = "\n\n" + (repo.path / "B.java").read_text("utf-8")
    added = await get_hover_field(editor, repo.path / "B.java", "Added", unsaved_text)
    assert re.fullmatch(rf"\d+ years ago by Ada \*L\* \(2019-03-04, {commit[:8]}\)", added)


async def test_hover_traces_debt_in_legacy_encoding(repo, editor):
    source = build_java_class(DEBT)
    files = {"A.java": source.encode("latin-1"), ".satdlint.toml": 'encoding = "latin-1"'}
    repo.commit_all(files=files, env=AUTHOR)
    assert "by Ada" in await get_hover_field(editor, repo.path / "A.java", "Added", source)


async def test_hover_says_that_debt_is_uncommitted(repo, editor):
    repo.commit_all(files={"A.java": build_java_class()})
    added = await get_hover_field(editor, repo.path / "A.java", "Added", build_java_class(DEBT))
    assert added == "not committed yet"


async def test_hover_names_no_author_in_shallow_clone(repo, editor, tmp_path):
    repo.commit_all(files={"A.java": build_java_class(DEBT)}, env=AUTHOR)
    repo.commit_all()
    clone = Repo(tmp_path / "clone")
    repo.run_git("clone", "--depth=1", repo.path.as_uri(), clone.path)
    added = await get_hover_field(editor, clone.path / "A.java", "Added")
    assert added == "before this clone's history"


async def test_hover_omits_age_outside_repository(editor, tmp_path):
    assert await get_hover_field(editor, tmp_path / "A.java", "Added", DEBT) is None


async def test_hover_shows_impact(repo, editor):
    impact = await get_hover_field(editor, repo.path / "A.java", "Impact", f"// {HIGH_IMPACT}")
    assert impact.startswith("high")


async def test_hover_shows_condition_with_evidence(repo, editor):
    repo.write_file("build.gradle", "java { sourceCompatibility = 17 }")
    text = "// TODO(java>=21) use a record pattern"
    condition = await get_hover_field(editor, repo.path / "A.java", "Condition", text)
    assert condition == "waits for Java 21; build.gradle builds for Java 17"


@pytest.mark.parametrize(
    ("start", "expected"),
    [
        ("2025-03-11", "today"),
        ("2025-03-10", "today"),
        ("2025-02-11", "27 days ago"),
        ("2024-03-11", "11 months ago"),
        ("2024-03-10", "1 year ago"),
    ],
)
def test_format_age_counts_whole_units(start, expected):
    assert format_age(date.fromisoformat(start), date(2025, 3, 10)) == expected
