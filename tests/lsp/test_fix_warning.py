"""The warning on an edit that rewrites a fix."""

import pytest_asyncio
from fix_helpers import BEFORE_FIX, FIXED, POOL, commit_fixed_pool


@pytest_asyncio.fixture
async def warned_editor(repo, start_editor):
    """An editor whose unsaved `POOL` lacks the fix's guard."""
    commit_fixed_pool(repo)
    editor = await start_editor()
    await editor.open_file(repo.path / POOL)
    editor.send_change(repo.path / POOL, BEFORE_FIX)
    await editor.wait_for_diagnostics(repo.path / POOL, [(5, "warning")])
    return editor


async def test_server_shows_same_message_as_staged_check(repo, warned_editor):
    repo.stage_files({POOL: BEFORE_FIX})
    (diagnostic,) = warned_editor.get_diagnostics(repo.path / POOL)
    assert diagnostic.message in repo.run_satdlint("check", "--staged", "--format=concise").stdout


async def test_server_clears_warning_when_edit_is_undone(repo, warned_editor):
    assert await warned_editor.replace_text(repo.path / POOL, FIXED) == []


async def test_hover_shows_removed_lines(repo, warned_editor):
    (diagnostic,) = warned_editor.get_diagnostics(repo.path / POOL)
    hover = await warned_editor.get_hover(repo.path / POOL, diagnostic.range.start)
    assert "if (closed) {" in hover.value
