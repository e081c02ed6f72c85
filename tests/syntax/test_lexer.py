"""Random programs with known comments, and deeply nested input."""

import random

import pytest
from fuzz_targets import assert_comments_and_code_agree
from syntax_helpers import get_comment_texts

from satdlint.detection.code import get_code_debts
from satdlint.syntax.document import Document

QUOTES = {
    "A.kt": [('"', '"'), ('"""', '"""')],
    "A.groovy": [('"', '"'), ('"""', '"""'), ("(/a", "/)"), ("($/a", "/$)")],
    "a.ts": [("`", "`")],
    "A.scala": [('s"', '"'), ('raw"""', '"""')],
}


def generate_program(rng, path, expected, depth=0):
    fragments = []
    for _ in range(rng.randrange(5)):
        kind = rng.randrange(5 if depth < 4 else 3)
        if kind == 0:
            fragments.append(rng.choice(["f(a) / 2", "'\"'", "'{'", "a < b", '"}//"']))
        elif kind in (1, 2):
            body = rng.choice(['"', "}", "${", "'", '"""'])
            expected.append(f"/* {body} */" if kind == 1 else f"// {body}")
            fragments.append(f"a {expected[-1]}\n")
        elif kind == 3:
            fragments.append(f"{{ {generate_program(rng, path, expected, depth + 1)} }}")
        else:
            opening, closing = rng.choice(QUOTES[path])
            text = "' } $a " if "/" in opening else "// ' /* } $a "
            code = generate_program(rng, path, expected, depth + 1)
            fragments.append(f"{opening}{text}${{{code}}}{text}{closing}")
    return " ".join(fragments)


@pytest.mark.parametrize("path", QUOTES)
def test_lexer_finds_comments_at_any_interpolation_depth(path):
    rng = random.Random(0)
    comment_count = 0
    for _ in range(500):
        expected = []
        source = generate_program(rng, path, expected)
        assert get_comment_texts(path, source) == expected, source
        comment_count += len(expected)
    assert comment_count > 1000


@pytest.mark.parametrize("path", [*QUOTES, "pom.xml"])
@pytest.mark.parametrize("token", ['s"${', "/* ", "(/", " <a>", "{(", "@Ignore ", "fun A<", "<!"])
def test_analysis_completes_on_deeply_nested_input(path, token):
    comment = "<!-- a -->" if path == "pom.xml" else "/* a */"
    document = Document(path, comment + token * 5000)
    symbols = document.language.find_enclosing_symbols(document.text, [len(document.text)])
    assert (document.comments[0].text, get_code_debts(document), len(symbols)) == (comment, [], 1)


FUZZ_TOKENS = {
    "a.tsx": ["`", "${", "/", "[", "= ", "<a", "</a>", "/>", ">", "//", "/*", "*/", "it.skip("],
    "a.ts": ["`", "${", "/", "[", "]", "= ", "<a>", "//", "/*", "*/", "class ", "=>"],
    "a.py": ['f"', "t'", 'f"""', '"""', "#", ":", "def ", "@skip", "pytest.skip("],
    "a.sh": ["#", "$(", "${", "$'", "`", "<<a", "<<-", "\na\n", "((", "))", ";;", "case a in "],
    "a.sql": ["--", "#", "/*", "*/", "$$", "$a$", "=", "q'[", "`", ","],
    "a.yml": ["#", ": ", "- ", "|", ">2", "[", "]", ",", "\n  ", "!", "&", "---"],
    "a.toml": ["#", '"""', "'" * 3, "="],
}


@pytest.mark.parametrize("path", FUZZ_TOKENS)
def test_lexer_returns_consistent_comments_and_mask_for_random_text(path):
    rng = random.Random(path)
    tokens = [*FUZZ_TOKENS[path], *"\"'\\{}() \n\naé"]
    for _ in range(3000):
        document = Document(path, "".join(rng.choices(tokens, k=rng.randrange(25))))
        assert_comments_and_code_agree(document)
        offsets = sorted(debt.symbol_offset for debt in get_code_debts(document))
        document.language.find_enclosing_symbols(document.text, [*offsets, len(document.text)])


@pytest.mark.parametrize("path", FUZZ_TOKENS)
def test_lexer_completes_on_long_runs_of_each_token(path):
    for token in FUZZ_TOKENS[path]:
        assert "".join(Document(path, token * 20_000).segments) == token * 20_000
