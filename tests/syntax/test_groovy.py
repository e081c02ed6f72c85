import pytest
from syntax_helpers import assert_enclosing_symbols, get_comment_texts, is_commented_code

from satdlint.syntax import get_language

Q = '"""'


@pytest.mark.parametrize(
    "code",
    [
        "include '**/*.java', '**/'",
        'exclude "**/*.java"',
        r"'it\'s // a ${'",
        "'a \\\n // b'",
        "sh '''\n  ls /* // 'a' \\'''\n'''",
        f'{Q}\n// a ${{f("// b", {Q}c{Q})}} \\{Q} {Q}',
        '"${a.collect { "\'${it}//" }.join(\'"\')} //"',
        r"x =~ /https?:\/\/.*/",
        "x = ~/'a*/",
        'x.split(/"/)',
        "return /'/",
        "x = /a\n  'b/",
        "x = /${a / 2}'/",
        "x = $/ // a /* $$ $/ ' /$",
        "def p = ~$//tmp// TODO no/$",
        "x = $/*.java /* a/$",
        "println $/a // b/$",
        '"${f($//a/$)}"',
        "a$/ 2",
        "a / b",
        "a[0] / f(b) / 'c'.size() /2",
        "a++ / 2",
        "a /= 2",
        "margin / 2",
        "(a\n  / b)",
        "''",
    ],
)
def test_lexer_finds_no_comment_in_literals(code):
    assert get_comment_texts("A.groovy", f"{code} // end\nf() /* next */") == [
        "// end",
        "/* next */",
    ]


def test_lexer_ends_block_comment_at_first_closing_delimiter():
    assert get_comment_texts("A.groovy", "/* a /* b */ f() // c */") == ["/* a /* b */", "// c */"]


def test_lexer_finds_comments_in_interpolations():
    assert get_comment_texts("Jenkinsfile", 'echo "${a /* b */} /* no */"') == ["/* b */"]


@pytest.mark.parametrize("line", ['f("a', "f('a", 'f("${a")', "x = /a", "x =~ /"])
def test_lexer_finds_comments_after_unclosed_token(line):
    assert get_comment_texts("A.groovy", f"{line}\n// a\nf() // b") == ["// a", "// b"]


def test_find_enclosing_symbols_names_types_and_functions():
    assert_enclosing_symbols(
        "A.groovy",
        """// in nothing
class A extends B
{
    A(int size) { /* in A.A */ }
    /** in A.keys */
    @Memoized
    static Map<String, List<Key>> keys(int size = f(1)) throws IOException {
        if (size) { /* in A.keys */ }
        items.each(1) { /* in A.keys */ }
        new Thread(a) { void run() { /* in A.keys.run */ } }
    }
    // in A
    def "evicts a key"() {
        given: // in A.evicts a key
        f(A.class)
    }
    def field = { /* in A */ }
    int[] sizes() { /* in A.sizes */ }
}
trait T { /* in T */ }
""",
    )


def test_find_enclosing_symbols_names_script_blocks():
    assert_enclosing_symbols(
        "Jenkinsfile",
        """pipeline {
    stages {
        stage('Build') { /* in pipeline.stages.Build */ }
    }
    // in pipeline
}
// in nothing
task sources(type: Jar) { /* in sources */ }
def notify(String who) { /* in notify */ }
""",
    )


def test_mask_commented_code_masks_dependency():
    assert is_commented_code("build.gradle", "implementation 'a:hack:1'")


def test_mask_commented_code_keeps_sentence_about_dependency():
    assert not is_commented_code("build.gradle", "workaround for 'a:b:1'")


@pytest.mark.parametrize("path", ["CacheSpec.groovy", "src/it/groovy/A.groovy"])
def test_is_test_file_accepts_test_paths(path):
    assert get_language("groovy").is_test_file(path)


@pytest.mark.parametrize("path", ["src/main/groovy/CopySpec.groovy", "build.gradle"])
def test_is_test_file_rejects_production_paths(path):
    assert not get_language("groovy").is_test_file(path)
