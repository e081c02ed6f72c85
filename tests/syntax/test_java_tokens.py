import random

import javalang
import pytest

from satdlint.syntax.java_tokens import TOKEN_CLASSES, extract_token_set, tokenize_source

SAMPLE = """\
/** Doc. */
class A { // eol
  /* block */ char c = 'x';
  String s = "// no\\n";
}
"""
CODE = "class A { char c = 'x' ; String s = / / no \\n ; }"


@pytest.mark.parametrize(
    ("token_class", "expected"),
    [
        ("CODE", CODE),
        ("EOL", "/ / eol"),
        ("BLK", "/ * block * /"),
        ("DOC", "/ * * Doc. * /"),
        ("COM", "/ * * Doc. * / / / eol / * block * /"),
        ("CODE+EOL", CODE.replace("{", "{ / / eol")),
        ("ALL", "/ * * Doc. * / " + CODE.replace("{", "{ / / eol / * block * /")),
        ("LINE", "classI charI=C; II=S;"),
    ],
)
def test_tokenize_source_selects_tokens_of_class(token_class, expected):
    assert tokenize_source(SAMPLE, token_class) == expected.split()


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("System.out.println", ["System.out.println"]),
        ('"Hello world"', ["Hello", "world"]),
        ("' ' '\\'' '(' '\\u00e9'", ["' '", "'\\''", "'('", "'\\u00e9'"]),
        ('"a\\tb\\\\"', ["a", "\\t", "b", "\\\\"]),
        ("1e-9-0x1p+3f+0xE-1", ["1e-9", "-", "0x1p+3f", "+", "0xE", "-", "1"]),
        ("größe$1 = 2.5f", ["größe$1", "=", "2.5f"]),
        ("don't", ["don", "t"]),
    ],
)
def test_tokenizers_split_text_into_expected_tokens(text, expected):
    actual = tokenize_source(text, "ALL"), extract_token_set(text, "ALL")
    assert actual == (expected, set(expected))


def test_tokenize_source_splits_code_at_comment():
    assert tokenize_source("a/**/b", "CODE") == ["a", "b"]


def test_tokenize_source_excludes_empty_comment_from_documentation():
    assert tokenize_source("a/**/b", "DOC") == []


def test_tokenize_source_returns_one_structure_per_line():
    text = 'if (a.b > 0x1F) { /* x\ny */ return "{" + \'}\';\n}\ns = """\n  text\n  """;\n'
    assert tokenize_source(text, "LINE") == ["if(I>I)", "returnS+C;", "I=S;"]


def test_tokenize_source_agrees_with_javalang():
    rng = random.Random(1)
    names = "a _b $c1 class int null 0 017 42L 0xFFl 0b1_0 1_000 1.5 .5f 2.e3 1e-9d 'c' '\\n' '\"'"
    operators = (
        "+ ++ += - -- -> * / % & && | || ^= ~ ! != = == < <= << <<= >>= >>>= ? : :: @ ( ] { ; ,"
    )
    for _ in range(300):
        pairs = [rng.choice(names.split()) + rng.choice(operators.split()) for _ in range(20)]
        text = "".join(pair + rng.choice(["", " ", "\n", " /* c */"]) for pair in pairs)
        expected = [token.value for token in javalang.tokenizer.tokenize(text)]
        assert tokenize_source(text, "CODE") == expected, text


@pytest.mark.parametrize("token_class", TOKEN_CLASSES)
def test_extract_token_set_equals_tokenize_source_on_random_text(token_class):
    rng = random.Random(2)
    fragments = [*"aeEpxu$_019.+-*/<>=!&|:?~@(){}[];,'\"\\#` \n\t\x1c\xa0é٣²→\ud800"]
    fragments += ["/*", "/**", "*/", "//", '"""\n', "1e", "0x1p", "' '", "\\u0041", "..."]
    for _ in range(2500):
        text = "".join(rng.choices(fragments, k=rng.randint(0, 25)))
        assert extract_token_set(text, token_class) == set(tokenize_source(text, token_class)), (
            ascii(text)
        )


@pytest.mark.parametrize("unit", ["u", "'\\u", "\\", '"', "/*", "1_", "1e+", "0x.", ".", " "])
def test_tokenizers_complete_on_long_runs(unit):
    text = "'\\" + unit * 100_000
    for token_class in ("ALL", "LINE"):
        assert extract_token_set(text, token_class) == set(tokenize_source(text, token_class))
