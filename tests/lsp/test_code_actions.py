"""The code action, in each language and kind of comment, and in code."""

from lsprotocol import types

# `«»` is what the action adds, with `§` for the directive. Every other finding must stay.
CASES = {
    "A.java": [
        "f(); // TODO x« §»\ng(); // TODO y",
        "/* TODO x« § »*/ f();",
        "f(/* TODO x« §» */ 1); // TODO y",
        "// TODO one\n// goes on« §»\n// FIXME two\nf();",
        "/**\n * Adds.\n *\n * TODO use {@link B}« §»\n * @param a FIXME a number\n */",
        "/// TODO in Markdown« §»\nclass A {}",
        "// This is an ugly hack.« §» TODO split it",
        "// TODO see https://example.invalid/a« §»",
        "// TODO x« § »\\u000a f();",
        "/* TODO never closed« §»",
        'void f() {\n  throw new NotImplementedException("paging");« // §»\n}\n// TODO y',
        'void f() {\n  throw new NotImplementedException(\n    "paging");« // §»\n}',
        "void f() {\n  // TODO write it\n  throw new NotImplementedException();« // §»\n}",
    ],
    "src/test/ATest.java": [
        "class ATest {\n  @Disabled« // §»\n  @Test void a() {}\n  @Disabled @Test void b() {}\n}",
        "class ATest {\n  @Ignore // slow« §»\n  @Test void a() {}\n}",
        "class ATest {\n  @Ignore /* slow */« // §»\n  @Test void a() {}\n}",
        'class ATest {\n  @Disabled« /* § */» @Test void a() { f("""\n    x"""); }\n}',
        'class ATest {\n  @Disabled("""\n    flaky\n    """)« // §»\n  @Test void a() {}\n}',
        "class ATest {\n  @Test(enabled = false)« // §»\n  public void a() {}\n}",
    ],
    "A.kt": [
        "/* a /* b */\n TODO x« §» */",
        "/** TODO x« §» */\nfun f() {}",
        'fun f(): Int = TODO("x")« // §»\nfun g(): Int = TODO()',
        'val a = if (b) TODO()« /* § */» else """\n x"""',
    ],
    "A.scala": ["def f: Int = ???« // §»\ndef g: Int = ???", "/** TODO x« §»\n  */"],
    "src/test/ASpec.scala": ['class ASpec {\n  ignore("adds") {« // §»\n  }\n}'],
    "src/test/ASpec.groovy": ['class ASpec {\n  @Ignore« // §»\n  def "adds"() {}\n}'],
    "build.gradle": ["#!/usr/bin/env groovy\n// TODO x« §»\nf '// y'"],
    "a.tsx": ["a = <p>{/* TODO x« §» */}</p>", "it.skip('adds', () => {« // §»\n})"],
    "test_a.py": ["f()  # TODO x« §»", "@pytest.mark.skip('a')« # §»\ndef test_a(): ..."],
    "a.sh": ["#!/bin/sh\n# TODO x« §»\necho '# y'"],
    "a.sql": ["-- TODO x\n-- goes on« §»", "/* TODO x« § »*/"],
    "a.yml": ["a: | # TODO x« §»\n  # y"],
    "a.toml": ["a = 1 # TODO x« §»"],
    "pom.xml": [
        "<!-- TODO x« §» -->",
        "<a><!--TODO x« § »--></a><!-- TODO y -->",
        "<!--\n  ~ TODO x\n  ~ goes on« §»\n  -->",
    ],
}


async def test_code_action_suppresses_only_its_finding(repo, editor):
    for name, cases in CASES.items():
        await editor.open_file(file := repo.path / name, "")
        for case in cases:
            before, rest = case.split("«")
            added, after = rest.replace("§", "satdlint: ignore").split("»")
            await editor.replace_text(file, before + after)
            others = editor.get_underlined_texts(file)[1:]
            assert editor.get_diagnostics(file), case
            assert await editor.apply_suppression(file) == before + added + after
            assert editor.get_underlined_texts(file) == others, case


async def test_code_action_is_offered_only_on_lines_with_findings(repo, editor):
    await editor.open_file(file := repo.path / "A.java", "f();\n// TODO x\n")
    line = types.Range(types.Position(0, 0), types.Position(1, 0))
    assert not await editor.get_code_actions(file, line)
    (action,) = await editor.get_code_actions(file, types.Range(line.end, line.end))
    assert action.title == 'Dismiss "TODO x" (satdlint: ignore)'
