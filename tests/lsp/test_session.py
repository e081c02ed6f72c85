"""The server follows changes to the repository, the settings and the models."""

import shutil

from helpers import PROJECT_ROOT, build_java_class

OLD = build_java_class("// TODO an old one")
BOTH = build_java_class("// TODO an old one", "f();", "// FIXME wrong sum")
METHOD = """
    int total(Order order) {
        // TODO fix
        return order.lines().stream().mapToInt(Line::price).sum() - discount(order);
    }
"""


async def test_severity_follows_edits_commits_and_branches(repo, editor):
    file = repo.path / "A.java"
    assert await editor.open_file(file, OLD) == [(3, "warning")]
    repo.commit_all(files={"A.java": OLD})
    await editor.wait_for_diagnostics(file, [(3, "hint")])
    assert await editor.replace_text(file, "\n" + OLD.replace("old", "old,")) == [(4, "hint")]
    assert await editor.replace_text(file, BOTH.replace("\n", "\r\n")) == [
        (3, "hint"),
        (5, "warning"),
    ]
    repo.run_git("switch", "--quiet", "--create", "topic/one")
    repo.commit_all(files={"A.java": BOTH})
    await editor.wait_for_diagnostics(file, [(3, "hint"), (5, "hint")])
    repo.run_git("pack-refs", "--all")
    repo.run_git("reset", "--quiet", "--soft", "HEAD~")
    # An edit reloads HEAD without waiting for the next poll.
    assert await editor.replace_text(file, BOTH) == [(3, "hint"), (5, "warning")]
    repo.commit_all()
    await editor.wait_for_diagnostics(file, [(3, "hint"), (5, "hint")])
    repo.run_git("switch", "--quiet", "main")
    await editor.wait_for_diagnostics(file, [(3, "hint"), (5, "warning")])


async def test_severity_follows_commit_in_linked_worktree(repo, editor, tmp_path):
    repo.commit_all(files={"A.java": OLD})
    repo.run_git("worktree", "add", "--quiet", linked := tmp_path / "linked")
    assert await editor.open_file(linked / "A.java", BOTH) == [(3, "hint"), (5, "warning")]
    type(repo)(linked).commit_all(files={"A.java": BOTH})
    await editor.wait_for_diagnostics(linked / "A.java", [(3, "hint"), (5, "hint")])


async def test_severity_follows_repository_created_later(repo, editor, tmp_path):
    file = tmp_path / "later/A.java"
    assert await editor.open_file(file, OLD) == [(3, "warning")]
    repo.create_empty(tmp_path / "later").commit_all(files={"A.java": OLD})
    await editor.wait_for_diagnostics(file, [(3, "hint")])


async def test_severity_is_warning_for_copied_file_and_hint_for_renamed_file(repo, editor):
    bare = build_java_class("f();", "// TODO", "g();", "h();")
    repo.commit_all(files={"A.java": bare})
    assert await editor.open_file(repo.path / "Copy.java", bare) == [(4, "warning")]
    await editor.close_file(repo.path / "Copy.java")
    (repo.path / "A.java").unlink()
    repo.write_file("sub/B.java", bare.replace("class A", "class B"))
    assert await editor.open_file(repo.path / "sub/B.java") == [(4, "hint")]


async def test_severity_is_hint_for_debt_moved_between_files(repo, editor):
    repo.commit_all(
        files={"Cart.java": f"class Cart {{{METHOD}}}\n", "Till.java": "class Till {\n}\n"}
    )
    cart, till = repo.path / "Cart.java", repo.path / "Till.java"
    await editor.open_file(cart)
    assert await editor.open_file(till, f"class Till {{{METHOD}}}\n") == [(3, "warning")]
    await editor.replace_text(cart, "class Cart {\n}\n")
    await editor.wait_for_diagnostics(till, [(3, "hint")])
    await editor.close_file(cart)
    await editor.wait_for_diagnostics(till, [(3, "warning")])
    repo.write_file("Cart.java", "class Cart {\n}\n")
    editor.save_file(till)
    await editor.wait_for_diagnostics(till, [(3, "hint")])
    repo.stage_files({})
    assert repo.get_check_json("--staged")["findings"] == []


async def test_severity_is_hint_for_old_debt_in_legacy_encoding(repo, editor):
    text = build_java_class("// TODO 这个方法太长了需要拆分成几个部分")
    repo.commit_all(files={"A.java": text.encode("gbk"), "B.java": text.encode("utf-16")})
    assert await editor.open_file(repo.path / "A.java", text) == [(3, "hint")]
    assert await editor.open_file(repo.path / "B.java", text) == [(3, "hint")]


async def test_server_reports_invalid_settings_once_and_reloads_them(repo, editor):
    repo.write_file(".satdlint.toml", "tags = [")
    text = build_java_class("// DEBT: ours", "f();", "// TODO split this")
    file = repo.path / "A.java"
    assert await editor.open_file(file, text) == [(5, "warning")]
    await editor.open_file(repo.path / "B.java", OLD)
    repo.write_file(".satdlint.toml", 'tags = ["DEBT"]')
    await editor.wait_for_diagnostics(file, [(3, "warning"), (5, "warning")])
    (repo.path / ".satdlint.toml").unlink()
    await editor.wait_for_diagnostics(file, [(5, "warning")])
    (message,) = editor.messages
    assert ".satdlint.toml is not valid TOML" in message


async def test_server_reports_missing_baseline_and_applies_it_once_written(repo, editor):
    repo.write_file("A.java", OLD)
    await editor.open_file(file := repo.path / "A.java")
    repo.write_file(".satdlint.toml", 'baseline = "accepted.json"')
    await editor.wait_until(lambda: any("accepted.json" in each for each in editor.messages))
    assert await editor.replace_text(file, OLD) == [(3, "warning")]
    repo.run_satdlint("check", "--write-baseline", "accepted.json")
    await editor.wait_for_diagnostics(file, [])
    file.unlink()
    assert await editor.open_file(repo.path / "Renamed.java", OLD) == []


async def test_server_reloads_attributes(repo, editor):
    file = repo.path / "A.java"
    assert await editor.open_file(file, OLD) == [(3, "warning")]
    repo.write_file(".gitattributes", "A.java linguist-generated")
    await editor.wait_for_diagnostics(file, [])


async def test_server_reports_damaged_model_once_and_reloads_it(repo, editor):
    repo.write_file(".satdlint.toml", 'models = "ours"')
    repo.write_file("ours/debt.model", "damaged")
    file = repo.path / "A.java"
    assert await editor.open_file(file, OLD) == []
    assert await editor.replace_text(file, BOTH) == []
    shutil.copy(PROJECT_ROOT / "bundled_models/debt.model", repo.path / "new")
    (repo.path / "new").replace(repo.path / "ours/debt.model")
    await editor.wait_for_diagnostics(file, [(3, "warning"), (5, "warning")])
    (message,) = editor.messages
    assert "debt.model" in message


async def test_severity_is_hint_for_merged_debt_until_merge_is_aborted(repo, editor):
    file = repo.path / "A.java"
    repo.commit_all(files={"A.java": build_java_class()})
    repo.run_git("switch", "--quiet", "--create", "topic")
    repo.commit_all(files={"A.java": OLD})
    repo.run_git("switch", "--quiet", "main")
    assert await editor.open_file(file, BOTH) == [(3, "warning"), (5, "warning")]
    repo.run_git("merge", "--no-ff", "--no-commit", "topic")
    await editor.wait_for_diagnostics(file, [(3, "hint"), (5, "warning")])
    repo.run_git("merge", "--abort")
    await editor.wait_for_diagnostics(file, [(3, "warning"), (5, "warning")])


async def test_server_reloads_nested_settings(repo, editor):
    file = repo.path / "svc/A.java"
    repo.write_file("svc/.satdlint.toml", "not TOML")
    assert await editor.open_file(
        file, build_java_class("// TODO add paging", "f();", "// ZORK the sum")
    ) == [(3, "warning")]
    repo.write_file("svc/.satdlint.toml", 'tags = ["ZORK"]')
    await editor.wait_for_diagnostics(file, [(3, "warning"), (5, "warning")])
