import random

import pytest
import tree_sitter
import tree_sitter_java

from satdlint.syntax import JAVA
from satdlint.syntax.document import SourceText


def scan_comments(text):
    assert "".join(JAVA.split_segments(text)) == text
    return [comment[:2] for comment in JAVA.find_comments(text)]


def locate_comments(text):
    source = SourceText(text, translate_escapes=True)
    return [(*source.get_position(start), body) for start, body in scan_comments(source.text)]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ('s = "// no"; // yes', [(1, 14, "// yes")]),
        ('s = "/* no */";', []),
        (r's = "\" // no";', []),
        (r's = "\\"; // yes', [(1, 11, "// yes")]),
        ("c = '\"'; // yes", [(1, 10, "// yes")]),
        (r"c = '\''; d = '/'; /* yes */", [(1, 20, "/* yes */")]),
        (r"c = '\\'; // it's", [(1, 11, "// it's")]),
        ('s = """\n// no\n\\""" /* no */ "" \n"""; // yes', [(4, 6, "// yes")]),
        ('s = """\n ends in \\\\"""; // yes', [(2, 17, "// yes")]),
        ('s = ""; // yes', [(1, 9, "// yes")]),
        ("/// one\n/// two", [(1, 1, "/// one\n/// two")]),
        ("/**/ a /*/ b */ c /***/", [(1, 1, "/**/"), (1, 8, "/*/ b */"), (1, 19, "/***/")]),
        ("/* a // b */ // c /* d", [(1, 1, "/* a // b */"), (1, 14, "// c /* d")]),
        ("a / b /= c; // yes", [(1, 13, "// yes")]),
        ("a; /* never closed\nb;", [(1, 4, "/* never closed\nb;")]),
        ('s = "never closed // no\n// yes', [(2, 1, "// yes")]),
        ('s = "ends in \\\n// yes', [(2, 1, "// yes")]),
        ("c = 'a; // yes", [(1, 9, "// yes")]),
        ('s = """\nnever closed // no', []),
    ],
)
def test_lexer_distinguishes_comments_from_literals(text, expected):
    assert locate_comments(text) == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (r"\u002f\u002f yes", [(1, 1, "// yes")]),
        (r"// a \u000a b; // c", [(1, 1, "// a "), (1, 16, "// c")]),
        (r"// a \u000D b;", [(1, 1, "// a ")]),
        (r"/* a \uuu002a/ b; // c", [(1, 1, "/* a */"), (1, 19, "// c")]),
        (r's = "a\u0022; // yes', [(1, 15, "// yes")]),
        (r's = "\\u0022 // no";', []),
        (r"// a \\u000a b", [(1, 1, r"// a \\u000a b")]),
        (r"c = '\u00e9'; d = '\u005c''; // yes", [(1, 30, "// yes")]),
        (r"// C:\users", [(1, 1, r"// C:\users")]),
    ],
)
def test_source_text_translates_unicode_escapes_before_lexing(text, expected):
    assert locate_comments(text) == expected


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_get_position_counts_lf_crlf_and_cr_as_line_ends(line_end):
    text = line_end.join(["\ufeff// a", "x;", "\f// b \f c \u2028 d", "\U0001f600; // e"])
    assert locate_comments(text) == [(1, 1, "// a"), (3, 2, "// b \f c \u2028 d"), (4, 4, "// e")]


def test_lexer_joins_line_comments_except_after_code():
    text = "x; // a\n  // b\n  // c\n\n// d\ny; // e\nz; // f"
    assert locate_comments(text) == [
        (1, 4, "// a"),
        (2, 3, "// b\n  // c"),
        (5, 1, "// d"),
        (6, 4, "// e"),
        (7, 4, "// f"),
    ]


def generate_program(rng, with_text_blocks):
    """Return the source of a class, and the offset and text of each of its comments."""

    def generate_filler(*extra):
        return "".join(rng.choices(["/", "*", "//", "/*", " ", "a", "'", *extra], k=5))

    text, expected = "class A { void f() {", []
    for _ in range(8):
        code = [
            'f("{}");'.format(generate_filler('\\"', "\\\\", "*/")),
            "f('{}');".format(rng.choice(['"', "/", "\\'", "\\\\", "\\177"])),
            "x = a / b;",
            'f("""\n{} """);'.format(generate_filler('" ', "\n", '\\""" ', "\\\\", "*/")),
        ]
        text += f" {rng.choice(code[: 3 + with_text_blocks])} "
        block = "/*{} */".format(generate_filler('"', "\n", "\\").replace("*/", "* /"))
        comment = rng.choice([block, "//" + generate_filler('"', "\\", "*/")])
        expected.append((len(text), comment))
        text += comment + "\n" * (comment != block)
    return text + " } }", expected


def test_lexer_finds_generated_comments_in_random_programs():
    rng = random.Random(0)
    for _ in range(500):
        text, expected = generate_program(rng, with_text_blocks=True)
        assert scan_comments(text) == expected


def test_lexer_agrees_with_tree_sitter_on_random_programs():
    # tree-sitter finds comments inside some text blocks, so these programs have none.
    language = tree_sitter.Language(tree_sitter_java.language())
    query = tree_sitter.Query(language, "[(line_comment) (block_comment)] @comment")
    rng = random.Random(1)
    for _ in range(300):
        text, _ = generate_program(rng, with_text_blocks=False)
        root = tree_sitter.Parser(language).parse(text.encode()).root_node
        nodes = tree_sitter.QueryCursor(query).captures(root)["comment"]
        assert scan_comments(text) == sorted((n.start_byte, n.text.decode()) for n in nodes)


@pytest.fixture(scope="module")
def random_sources():
    rng = random.Random(2)
    tokens = ["/", "*", '"', '"""\n', "'", "\\", "\n", "\r", " ", "a", "\\u002f", "\\u000a"]
    texts = ("".join(rng.choices(tokens, k=rng.randrange(30))) for _ in range(2000))
    return [SourceText(text, translate_escapes=True) for text in texts]


def test_lexer_returns_ordered_slices_of_random_text(random_sources):
    for source in random_sources:
        previous_end = 0
        for start, body in scan_comments(source.text):
            assert start >= previous_end and source.text.startswith(body, start)
            previous_end = start + len(body)


def test_get_position_locates_comment_in_untranslated_random_text(random_sources):
    for source in random_sources:
        for start, _ in scan_comments(source.text):
            line, column = source.get_position(start)
            assert source.lines[line - 1][column - 1 :].startswith(("/", "\\u002f"))


def test_get_position_accepts_offsets_in_any_order():
    rng = random.Random(3)
    source = SourceText("".join(rng.choices("ab\n", k=200)))
    for offset in rng.choices(range(len(source.text) + 1), k=1000):
        lines = source.text[:offset].split("\n")
        assert source.get_position(offset) == (len(lines), len(lines[-1]) + 1)


def test_get_line_returns_line_after_any_position():
    rng = random.Random(3)
    source = SourceText("".join(rng.choices("ab\n", k=200)))
    for offset in rng.choices(range(len(source.text) + 1), k=1000):
        source.get_position(offset)
        index = offset % len(source.lines)
        assert source.get_line(index + 1) == source.lines[index]
