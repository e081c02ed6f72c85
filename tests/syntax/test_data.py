import pytest
from syntax_helpers import get_comment_texts, is_commented_code

from satdlint.syntax.document import Document


@pytest.mark.parametrize(
    "code",
    [
        "SELECT 'it''s -- a', \"b -- c\", `d /* e`",
        "SELECT 'a\n-- b'",
        r"SELECT 'it\'s -- a', 'students\' books -- b'",
        r"SELECT 'C:\', ' -- a'",
        r"SELECT a LIKE b ESCAPE '\' AND c = ' -- d'",
        "SELECT q'[it's -- a]'",
        "SELECT $$it's -- a$$, $b$ $$ -- c$b$",
        "SELECT a #> b, 1 - -2 FROM #rows",
        "DELIMITER $$\nEND $$",
    ],
)
def test_sql_lexer_finds_no_comment_in_literals(code):
    assert get_comment_texts("a.sql", f"{code} -- end\nb /* next */") == ["-- end", "/* next */"]


def test_sql_lexer_finds_comments_in_function_body_and_mysql_syntax():
    source = "# a\nCREATE FUNCTION f() AS $$\n  -- b\n  -- c\n$$;"
    assert get_comment_texts("a.sql", source) == ["# a", "-- b\n  -- c"]


def test_sql_lexer_finds_comment_between_unclosed_string_and_next_string():
    assert get_comment_texts("a.sql", "SELECT 'a\n-- b\nSELECT 'c' -- d") == ["-- b", "-- d"]


@pytest.mark.parametrize(
    "code",
    [
        "a: http://b/#c",
        "a: it's 5\" wide",
        "a: 'it''s # b'",
        'a: "b \\" # c\n  # d"',
        "- !tag &anchor ' # a'",
        "a: [b, ' # c', {d: \" # e\"}, it's]",
        "a: b\n  'c d",
        "a: |\n  # text\n\n    # text\nb: c",
        "- run: >-\n    # text\n  b: c",
        "- |\n # text\n- b",
        "a: |2\n    b\n  # text\nc: d",
        "a: ${{ b || c }}",
    ],
)
def test_yaml_lexer_finds_no_comment_in_scalars(code):
    assert get_comment_texts("a.yml", f"{code} # end\nf: g # next") == ["# end", "# next"]


def test_yaml_lexer_finds_comments_around_block_scalar_and_in_flow_collection():
    source = "- a: | # b\n    # text\n  # c\n  d: |\n  # e\n  f: [\n    # g\n    # h\n  ]"
    assert get_comment_texts("a.yml", source) == ["# b", "# c", "# e", "# g\n    # h"]


@pytest.mark.parametrize(
    "code",
    ['a = "b \\" # c"', "a = 'C:\\' '# b'", 'a = """\n# b""""', "a = '''\n# b'''''", '"#" = 1'],
)
def test_toml_lexer_finds_no_comment_in_strings(code):
    assert get_comment_texts("a.toml", f"{code} # end\nf = 1# next") == ["# end", "# next"]


@pytest.mark.parametrize("path", ["a.yml", "a.toml"])
@pytest.mark.parametrize("line", ['a: "b', "a: 'b", "a: [b", "a: {b"])
def test_lexer_finds_comments_after_unclosed_token(path, line):
    assert get_comment_texts(path, f"{line}\n# a\nf # b") == ["# a", "# b"]


@pytest.mark.parametrize(("path", "text"), [("a.sql", "-- a\n -- b"), ("a.yml", "## a\n ## b")])
def test_comment_body_blanks_delimiters(path, text):
    assert Document(path, text).comments[0].body == "   a\n    b"


@pytest.mark.parametrize(
    ("path", "line", "expected"),
    [
        ("a.sql", "DROP TABLE hack", True),
        ("a.sql", "drop this hack", False),
        ("a.yml", "- hack: true", True),
        ("a.yml", "workaround: the runner is broken", False),
        ("a.toml", "hack = '1.0'", True),
    ],
)
def test_mask_commented_code_masks_only_statements(path, line, expected):
    assert is_commented_code(path, line) == expected
