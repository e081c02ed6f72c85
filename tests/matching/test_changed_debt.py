"""The debt that a change adds and removes, from the source of both versions."""

import pytest
from change_helpers import (
    ANALYZER,
    CATCH_BLOCK_TODO,
    HACK_COMMENT,
    METHOD_STUB_TODO,
    build_class_with_methods,
    get_added_and_removed_texts,
)
from helpers import build_java_class, get_finding_locations

from satdlint.config import Settings
from satdlint.pipeline.analyze import Analyzer


def build_two_methods(first=(), second=()):
    return build_class_with_methods(load=[*first, "open(file);"], store=[*second, "flush(buffer);"])


def build_try_catch(call, *comment):
    return [f"try {{ {call} }} catch (IOException e) {{", *comment, "e.printStackTrace();", "}"]


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("// TODO: fix this", "// FIXME: fix this SQL injection in the login form"),
        ("// TODO: fix this", "// TODO: fix this SQL injection in the login form"),
        ("// TODO: implement the read method", "// TODO: implement the write method"),
        (
            "// TODO: add support for the shared cache",
            "// TODO: remove support for the shared cache",
        ),
        ("// TODO: handle the case of empty lists", "// TODO: handle the case of empty maps"),
        ("// TODO: serialize the header", "// TODO: deserialize the header"),
        ("// TODO", "// FIXME"),
        ("// TODO", "// TODO"),
        ("// TODO: implement me", "// TODO: implement me"),
        (METHOD_STUB_TODO, METHOD_STUB_TODO),
    ],
)
def test_change_reports_generic_or_different_text_in_another_method(before, after):
    expected = ([after[3:]], [before[3:]])
    assert (
        get_added_and_removed_texts(build_two_methods([before]), build_two_methods([], [after]))
        == expected
    )
    other = build_class_with_methods("B", send=[after, "post(mail);"])
    assert (
        get_added_and_removed_texts(
            {"A.java": build_two_methods([before])},
            {"A.java": build_two_methods(), "B.java": other},
        )
        == expected
    )


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("// TODO: handle the timeout", "// TODO: handle the timeout"),
        ("// TODO: cache the result", "// FIXME: Cache this result!"),
        ("// TODO: recieve the mesage first", "// TODO(AB-1): receive the message first"),
        ("// TODO 以后修复这个临时方案", "// TODO 以后修复 这个临时方案"),
        ("// TODO: remove once AB-12 is fixed", "// TODO: remove once AB-12 is fixed"),
        (HACK_COMMENT, HACK_COMMENT),
    ],
)
def test_change_ignores_moved_distinctive_text(before, after):
    assert get_added_and_removed_texts(
        build_two_methods([before]), build_two_methods([], [after])
    ) == ([], [])


@pytest.mark.parametrize("tag", ["TODO", "BUG", "To do", "REVISIT"])
def test_staged_check_reports_any_tag_rewritten_in_another_method(repo, tag):
    comment = f"// {tag}: fix this"
    repo.commit_all(files={"A.java": build_two_methods([comment])})
    repo.stage_files({"A.java": build_two_methods([], [comment])})
    report = repo.get_check_json("--staged", "--tags=REVISIT")
    assert [finding["symbol"] for finding in report["findings"]] == ["A.store"]


@pytest.mark.parametrize("method", ["load", "send"])
def test_change_reports_ide_template_in_unrelated_code(method):
    def build_files(in_a, in_b):
        return {
            "A.java": build_class_with_methods(load=build_try_catch("open(file);", *in_a)),
            "B.java": build_class_with_methods(
                "B", **{method: build_try_catch("post(mail);", *in_b)}
            ),
        }

    assert get_added_and_removed_texts(
        build_files([CATCH_BLOCK_TODO], []), build_files([], [CATCH_BLOCK_TODO])
    ) == ([CATCH_BLOCK_TODO[3:]], [CATCH_BLOCK_TODO[3:]])
    only_a = {"A.java": build_files([CATCH_BLOCK_TODO], [])["A.java"]}
    assert get_added_and_removed_texts(only_a, build_files([], [CATCH_BLOCK_TODO])) == (
        [CATCH_BLOCK_TODO[3:]],
        [CATCH_BLOCK_TODO[3:]],
    )


@pytest.mark.parametrize("after", ["// TODO: fix this", "// TODO: fix this SQL injection"])
def test_change_reports_generic_text_above_another_method(after):
    def insert_above(method, comment):
        return build_two_methods().replace(f"void {method}", f"{comment}\n void {method}")

    change = insert_above("load", "// TODO: fix this"), insert_above("store", after)
    assert get_added_and_removed_texts(*change) == ([after[3:]], ["TODO: fix this"])


def test_change_ignores_move_within_method_unless_text_grows():
    def insert_at(index, comment):
        lines = ["lock(door);", "open(file);", "read(data);", "close(stream);"]
        return build_class_with_methods(load=[*lines[:index], comment, *lines[index:]])

    assert get_added_and_removed_texts(
        insert_at(1, "// TODO: fix"), insert_at(3, "// TODO: fix")
    ) == ([], [])
    added, _ = get_added_and_removed_texts(
        insert_at(1, "// TODO: fix"), insert_at(3, "// TODO: fix the SQL injection")
    )
    assert added == ["TODO: fix the SQL injection"]


def build_junit_class(**annotations):
    methods = (
        f"  @Test {annotation}\n  void {n}() {{ check({n}); }}\n"
        for n, annotation in annotations.items()
    )
    return f"import org.junit.jupiter.api.*;\nclass ATest {{\n{''.join(methods)}}}\n"


FLAKY = '@Disabled("the proxy drops every second request")'


@pytest.mark.parametrize(
    ("before", "after", "added"),
    [
        (build_junit_class(a="@Disabled", b=""), build_junit_class(a="", b="@Disabled"), 1),
        (build_junit_class(a=FLAKY, b=""), build_junit_class(a="", b=FLAKY), 1),
        (build_junit_class(a=FLAKY, b=""), build_junit_class(a=FLAKY, b=FLAKY), 1),
        (build_junit_class(a="// TODO: flaky"), build_junit_class(a="@Disabled // TODO: flaky"), 1),
        (build_junit_class(a="@Disabled", b=""), build_junit_class(b="", a=FLAKY), 0),
        (build_junit_class(a=FLAKY, b=""), build_junit_class(renamed=FLAKY, b=""), 0),
        (build_junit_class(a='@Disabled("AB-1")'), build_junit_class(a="@Disabled"), 1),
    ],
    ids=["other test", "same reason", "copy", "switched off", "reason", "renamed", "ticket lost"],
)
@pytest.mark.parametrize("mode", ["--staged", "--baseline=base.json"])
def test_check_matches_code_debt_by_method(repo, before, after, added, mode):
    repo.commit_all(files={"ATest.java": before})
    repo.run_satdlint("check", "--write-baseline=base.json")
    repo.stage_files({"ATest.java": after})
    assert [finding["source"] for finding in repo.get_check_json(mode)["findings"]] == [
        "code"
    ] * added


def test_change_reports_new_stub_beside_implemented_stub():
    after = build_class_with_methods(load=["open(file);"], store=[METHOD_STUB_TODO])
    assert get_added_and_removed_texts(
        build_class_with_methods(load=[METHOD_STUB_TODO]), after
    ) == ([METHOD_STUB_TODO[3:]], [METHOD_STUB_TODO[3:]])


@pytest.mark.parametrize(
    "after",
    [
        {
            "A.java": build_class_with_methods(
                read=["lock(door);", "// TODO", "open(file);"], other=["g();"]
            )
        },
        {
            "A.java": build_class_with_methods(
                load=["lock(gate);", "// TODO", "open(path);"], other=["g();"]
            )
        },
        {
            "A.java": build_class_with_methods(
                other=["g();"], load=["lock(door);", "// TODO", "open(file);"]
            )
        },
        {
            "A.java": build_class_with_methods(
                load=["lock(door);", "run();"], run=["// TODO", "open(file);"]
            )
        },
        {
            "A.java": build_class_with_methods(other=["g();"]),
            "B.java": build_class_with_methods(go=["// TODO", "open(file);"]),
        },
        {"b/B.java": build_class_with_methods("B", load=["lock(door);", "// TODO", "open(file);"])},
        {"A.kt": "class A {\n  fun load() = withLock {\n    // TODO\n    path.read()\n  }\n}\n"},
    ],
    ids=["renamed", "variables", "reordered", "extracted", "moved", "new class", "converted"],
)
def test_change_ignores_bare_tag_moved_with_code(after):
    before = build_class_with_methods(
        load=["lock(door);", "// TODO", "open(file);"], other=["g();"]
    )
    assert get_added_and_removed_texts(before, after) == ([], [])


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (["// TOOD:", "// - set the width"], ["// TODO:", "// - set the width"]),
        (["// TDOO: this is an ugly hack"], ["// TODO: this is an ugly hack"]),
        (["// FIXEM this is an ugly hack"], ["// FIXME this is an ugly hack"]),
    ],
)
def test_change_ignores_corrected_tag_spelling(before, after):
    assert get_added_and_removed_texts(build_two_methods(), build_two_methods(before))[0]
    assert get_added_and_removed_texts(build_two_methods(before), build_two_methods(after)) == (
        [],
        [],
    )


def test_staged_check_ignores_debt_converted_to_kotlin(repo):
    repo.commit_all(
        files={
            "src/java/A.java": build_two_methods(
                ["// TODO", "f();", HACK_COMMENT], ["/* FIXME: fix */"]
            )
        }
    )
    repo.run_git("rm", "src/java/A.java")
    kotlin = (
        f"class A {{\n  fun load() {{\n    // TODO\n    f()\n    {HACK_COMMENT}\n  "
        f"  open(file)\n  }}\n"
    )
    kotlin += "  val stored by lazy {\n    // FIXME: fix\n    buffer.flush()\n  }\n}\n"
    repo.stage_files({"src/kotlin/A.kt": kotlin})
    report = repo.get_check_json("--staged")
    assert (get_finding_locations(report), report["summary"]["paid_off"]) == ([], 0)


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (["// TODO: implement"], ["// TODO: implement, see PROJ-12 for details"]),
        (["// TODO"], ["// TODO", "// see the design notes"]),
        (["// TODO"], ["// TODO(kim)"]),
        (["/** TODO: <ol><li>Sort rows.<li>Page them.</ol> */"], ["/** TODO: Sort rows. */"]),
        (["// TODO(kim)"], ["// TODO(roberta): later"]),
        (["// TODO: remove by 2098-01-01"], ["// TODO: remove after 15 June 2099"]),
        (["// TODO: fix this"], ["// FIXME: fix this"]),
        (["// TODO: handle null"], ["// TODO: null input is still passed on"]),
        (["// TODO: cache the result and log the misses"], ["// TODO: log the misses"]),
        (["// TODO: remove by 2098-01-01"], ["// TODO: remove by 2097-01-01"]),
        (["// TODO: remove by 2019-01-01"], ["// TODO: remove by 2020-01-01"]),
        (["// TODO: fix", "f();", "// Sum the rows."], ["// TODO: fix", "// Sum the rows."]),
        (["// TODO: fix", "f();", HACK_COMMENT], ["// TODO: fix", HACK_COMMENT]),
        (["// TODO: fix", HACK_COMMENT], ["// TODO: fix", "f();", HACK_COMMENT]),
    ],
)
def test_change_ignores_rewording_at_same_location(before, after):
    assert get_added_and_removed_texts(build_two_methods(before), build_two_methods(after)) == (
        [],
        [],
    )


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (["// TODO: cache the result"], ["// TODO: cache the result", HACK_COMMENT]),
        (["// TODO: cache the result"], [f"// TODO: cache the result. {HACK_COMMENT[3:]}"]),
        (["// TODO"], ["// TODO", HACK_COMMENT]),
        (["// TODO: cache the result"], ["// TODO: cache the result", "// FIXME: it leaks"]),
        (["// TODO: fix this"], ["// FIXME: fix this SQL injection in the login form"]),
        (["// TODO: remove by 2098-01-01"], ["// TODO: remove by 2020-01-01"]),
        (["// TODO: remove it"], ["// TODO: remove it by 2020-01-01"]),
    ],
)
def test_change_reports_debt_that_is_extended_or_overdue(before, after):
    added, removed = get_added_and_removed_texts(
        build_two_methods(before), build_two_methods(after)
    )
    assert len(added) == 1 and added[0].endswith(after[-1][3:]) and removed == []


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("handle null", "handle timeouts"),
        ("add tests", "add logging"),
        ("fix this", "passwords are stored in plain text"),
        ("implement the export", "remove the deprecated import"),
    ],
)
def test_change_reports_different_debt_at_same_location(before, after):
    sides = [f"TODO {before}"], [f"TODO {after}"]
    assert (
        get_added_and_removed_texts(*(build_two_methods([f"// {text}"]) for [text] in sides))
        == sides[::-1]
    )


@pytest.mark.parametrize(
    ("before", "after", "flags"),
    [("by 2098-01-01", "by 2020-01-01", ()), ("in 5.0", "in 4.0", ("--release=4.1",))],
)
def test_overdue_gate_fires_for_deadline_moved_into_past(repo, before, after, flags):
    repo.commit_all(files={"A.java": build_java_class(f"// TODO: remove {before}")})
    repo.run_satdlint("check", "--write-baseline=base.json")
    repo.stage_files({"A.java": build_java_class(f"// TODO: remove {after}")})
    for mode in ("--staged", "--baseline=base.json"):
        assert repo.run_satdlint("check", mode, "--fail-on=overdue", *flags).returncode == 1


def test_change_classifies_only_edited_comments():
    class Spy:
        def find_debt_spans(self, comments, comment_cache):
            classified.extend(comment.text for comment in comments)
            return ANALYZER.models.detector.find_debt_spans(comments, comment_cache)

    class Models:
        detector = Spy()
        impact_model = None

    classified = []
    before = build_two_methods([HACK_COMMENT], ["// Maybe this should be lazy."])
    after = build_two_methods(
        [HACK_COMMENT, "f();", "// TODO: lock it"], ["// Maybe this should be lazy."]
    )
    assert get_added_and_removed_texts(before, after, Analyzer(Settings(), Models)) == (
        ["TODO: lock it"],
        [],
    )
    assert classified == ["// TODO: lock it"]


def test_change_reports_debt_appended_to_long_comment():
    item = "// TODO: " + "sort the rows and " * 20_000 + "page them."
    assert (
        len(
            get_added_and_removed_texts(
                build_two_methods([item]), build_two_methods([item, HACK_COMMENT])
            )[0]
        )
        == 1
    )


def test_change_pairs_thousands_of_equal_stubs():
    def build_stubs(name, numbers):
        return {
            f"{name}.java": build_class_with_methods(
                name, **{f"m{n}": [METHOD_STUB_TODO] for n in numbers}
            )
        }

    added, removed = get_added_and_removed_texts(
        build_stubs("A", range(1500)), build_stubs("B", reversed(range(1501)))
    )
    assert (len(added), removed) == (1, [])


def build_getters(prefix, count, template):
    methods = (template.format(name=f"{prefix}{index}") for index in range(count))
    return "class A {\n" + "".join(methods) + "}\n"


@pytest.mark.parametrize("count", [2, 100])
@pytest.mark.parametrize(
    "template",
    [
        "public String {name}() {{\n" + METHOD_STUB_TODO + "\nreturn null;\n}}\n",
        "// TODO: implement\nString {name}() {{ return null; }}\n",
        "void {name}() {{\n// TODO\n}}\nvoid {name}Later() {{}}\n",
        "void {name}() {{ throw new Error(\"Unimplemented method '{name}'\"); }}\n",
    ],
)
def test_change_ignores_renamed_methods_with_equal_stubs(template, count):
    before, after = (build_getters(prefix, count, template) for prefix in ("get", "read"))
    assert get_added_and_removed_texts(before, after) == ([], [])


def test_change_ignores_renamed_stubs_when_old_names_are_called():
    calls = ["user.getName();", "user.getTitle();"]
    before = build_class_with_methods(
        getName=[METHOD_STUB_TODO], getTitle=[METHOD_STUB_TODO], run=calls
    )
    assert get_added_and_removed_texts(
        before,
        build_class_with_methods(name_=[METHOD_STUB_TODO], title=[METHOD_STUB_TODO], run=calls),
    ) == ([], [])


def test_change_reports_stub_added_beside_renamed_stubs():
    after = build_class_with_methods(
        label=[METHOD_STUB_TODO], heading=[METHOD_STUB_TODO], footer=[METHOD_STUB_TODO]
    )
    assert get_added_and_removed_texts(
        build_class_with_methods(getName=[METHOD_STUB_TODO], getTitle=[METHOD_STUB_TODO]), after
    ) == ([METHOD_STUB_TODO[3:]], [])
