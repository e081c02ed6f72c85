import pytest
from syntax_helpers import assert_enclosing_symbols, get_comment_texts, is_commented_code

from satdlint.syntax import get_language

KOTLIN = get_language("kotlin")
Q = '"""'


@pytest.mark.parametrize(
    "code",
    [
        '"a // b /* c"',
        r'"a \" // b"',
        r'"\${" + "}"',
        f"{Q}a\n// b \\{Q}",
        f'{Q}"// a"{Q}',
        f"{Q}${{'$'}}{{ // a{Q}",
        f"{Q}${{f({Q}// a{Q})}} // b{Q}",
        '"${f("// a")} // b"',
        '"${map { "${it["}"]} //" }} //"',
        '"${\'"\'} //"',
        '$$"${ // a"',
        f'$${Q}${{ // a $${{f("}}")}} //{Q}',
        "'\"'",
        r"'\''",
        'fun `it\'s "a" // name`()',
        "a / b",
        '"$"',
        '""',
    ],
)
def test_lexer_finds_no_comment_in_literals(code):
    assert get_comment_texts("A.kt", f"{code} // end\nf() /* next */") == ["// end", "/* next */"]


@pytest.mark.parametrize(
    "comment", ["/* a /* b */ c */", "/*/* a */*/", "/**/", "/*/ a */", "/** a/b **/", '/* " */']
)
def test_lexer_nests_block_comments(comment):
    assert get_comment_texts("A.kt", f"{comment} f() // end") == [comment, "// end"]


def test_lexer_finds_comments_in_interpolations():
    source = f'"${{a /* b /* c */ }} */}} /* no */" + {Q}${{\n  d // e\n}} // no{Q}'
    assert get_comment_texts("A.kt", source) == ["/* b /* c */ } */", "// e"]


def test_lexer_joins_line_comments_except_after_code():
    assert get_comment_texts("A.kt", "f() // a\n// b\n  // c\n") == ["// a", "// b\n  // c"]


@pytest.mark.parametrize("line", ['f("a', 'f("${a', 'f("${a")', "f('", "f(`a", 'f("${g("${b', "}"])
def test_lexer_finds_comments_after_unclosed_token(line):
    assert get_comment_texts("A.kt", f"{line}\n// a\n}}\nf() // b") == ["// a", "// b"]


def test_lexer_skips_shebang():
    assert get_comment_texts("a.main.kts", "#!/usr/bin/env kotlin //x\n// a") == ["// a"]


def test_find_enclosing_symbols_names_types_and_functions():
    assert_enclosing_symbols(
        "A.kt",
        """// in nothing
/** in A */
@Target(B::class, ["{"])
data class A<T>(
    val a: Int, // in A
    val f: () -> Unit = {},
) : B(),
    C {
    /** in A */
    val size = 1
    /** in A.second */
    @JvmName("x") private fun <T : List<T>> List<T>.second(): T {
        items.forEach { /* in A.second */ }
        val local = object : Runnable { override fun run() { /* in A.second.run */ } }
// in A.second
    } // in A
    fun short() =
        // in A.short
        1
    // in A
    fun `it's a name`() = runTest { /* in A.it's a name */ }
    companion object { fun of() { /* in A.of */ } }
    fun interface Listener { /* in A.Listener */ }
}
class Bodiless
val top = run { /* in nothing */ }
class Injected
@Inject
constructor(a: A) { /* in Injected */ }
object One { fun open() { f( /* in One.open */ } /* in One */ }
""",
    )


def test_find_enclosing_symbols_names_script_blocks():
    assert_enclosing_symbols(
        "build.gradle.kts",
        """// in nothing
android {
    defaultConfig { /* in android.defaultConfig */ }
    // in android
}
tasks.register<Jar>("sources") { /* in sources */ }
if (ci) { /* in nothing */ }
""",
    )


@pytest.mark.parametrize(
    "line",
    ["val hack = 1", "private var a: Hack", "cache.hack(key)", ".map(::hack)", "import a.Hack"],
)
def test_mask_commented_code_masks_statement_without_semicolon(line):
    assert is_commented_code("A.kt", line)


@pytest.mark.parametrize(
    "line",
    ["val is a hack", "hack (for now)", "close() is a hack (sorry)", "size = 0 is a hack here"],
)
def test_mask_commented_code_keeps_sentence(line):
    assert not is_commented_code("A.kt", line)


HEADER_AND_OBJECT = '@file:JvmName("B")\npackage a.b\n\nimport c.D\n\nfun f() = D::class\nobject E'


def test_find_first_type_skips_class_references():
    assert KOTLIN.find_first_type(HEADER_AND_OBJECT) == (len(HEADER_AND_OBJECT) - 1, "E")


def test_find_package_skips_file_annotations():
    assert KOTLIN.find_package(HEADER_AND_OBJECT) == "a.b"


@pytest.mark.parametrize("path", ["a/src/commonTest/kotlin/A.kt", "ATest.kt", "a/test/A.kt"])
def test_is_test_file_accepts_test_paths(path):
    assert KOTLIN.is_test_file(path)


@pytest.mark.parametrize("path", ["a/src/jvmMain/kotlin/test/ATest.kt", "TypeSpec.kt"])
def test_is_test_file_rejects_production_paths(path):
    assert not KOTLIN.is_test_file(path)


def test_find_first_type_searches_past_long_literal():
    text = 'val s = """\n' + "class No\n" * 99 + '"""\nclass Yes\n'
    assert KOTLIN.find_first_type(text) == (text.index("Yes"), "Yes")
