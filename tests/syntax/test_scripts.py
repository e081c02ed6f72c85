import pytest
from syntax_helpers import assert_enclosing_symbols, get_comment_texts, is_commented_code

from satdlint.syntax import get_language

SUFFIX = " # end\nf # next"
SUFFIX_COMMENTS = ["# end", "# next"]


@pytest.mark.parametrize(
    "code",
    [
        "'it\\'s # a' + \"# b\"",
        '"""\n# a \\""" \n"""',
        "rb'\\' # a'",
        'f"{size:#x} {size:#0{width}x} {{ # a"',
        'f"{row["#"]:#x} # a"',
        "t'''{f'{a}#'}\n# b'''",
        'rf"\\{a} #"',
        'a if"{#"else b',
    ],
)
def test_python_lexer_finds_no_comment_in_literals(code):
    assert get_comment_texts("a.py", code + SUFFIX) == SUFFIX_COMMENTS


def test_python_lexer_finds_comment_in_multiline_replacement_field():
    assert get_comment_texts("a.py", 'f"""{\n  a  # b\n} # text"""') == ["# b"]


@pytest.mark.parametrize(
    "code",
    [
        "echo a#b $# ${#a} ${a#b} ${a// #/} \\# 16#ff",
        "echo 'a\\' '# b' \"it's # \\\" c\" $'\\' # d'",
        'a="$(sed "s/ # b/\'/" c)"',
        'a="$(case $b in c) echo " # d";; e) f;; esac)"',
        "echo 'a\n# b'",
        "echo $((1 << size)) <<< word",
        "cat <<EOF\n# it's text\n EOF\n# a\nEOF\nb",
        "cat <<-'END' | sort\n\t# text\n\tEND\nb",
        "cat <<EOF \n# a\nEOF \nb",
        "cat <<A <<B\n# a\nA\n# b\nB\nc",
        'a="$(cat <<EOF\n# ") \nEOF\n)"',
    ],
)
def test_shell_lexer_finds_no_comment_in_words_or_heredocs(code):
    assert get_comment_texts("a.sh", code + SUFFIX) == SUFFIX_COMMENTS


def test_shell_lexer_finds_comments_in_substitution_and_after_heredoc_operator():
    source = '#!/bin/sh\na="$(b # c\n)";# d\ncat <<EOF # e\n# text\nEOF\n'
    assert get_comment_texts("a.sh", source) == ["# c", "# d", "# e"]


@pytest.mark.parametrize("path", ["a.py", "a.sh"])
@pytest.mark.parametrize("line", ['f("a', "f('a", 'f"{a', "a=`b", "a=${b", "a=$(b"])
def test_lexer_finds_comments_after_unclosed_token(path, line):
    assert get_comment_texts(path, f"{line}\n# a\nf # b") == ["# a", "# b"]


def test_find_enclosing_symbols_follows_python_indentation():
    assert_enclosing_symbols(
        "a.py",
        '''# in nothing
class Cache(Base):
    """
def text():
    """
    # in Cache
    @logged
    async def evict(
        self,  # in Cache.evict
        options={},
    ) -> None:
        def retry(): return 1  # in Cache.evict.retry
# in Cache.evict
        retry()
        # in Cache.evict

    # in Cache
    size = 1
with open(path):
    pass  # in nothing
''',
    )


@pytest.mark.parametrize(
    ("path", "line", "expected"),
    [
        ("a.py", "from ugly import hack", True),
        ("a.py", "self.hack(key)", True),
        ("a.py", "if hack == 1:", True),
        ("a.py", "for now this is a hack:", False),
        ("a.sh", "export HACK=1", True),
        ("a.sh", "rm -rf hack", True),
        ("a.sh", "ugly hack for --force", False),
        ("a.sh", "workaround for $HOME", False),
    ],
)
def test_mask_commented_code_masks_only_statements(path, line, expected):
    assert is_commented_code(path, line) == expected


@pytest.mark.parametrize(
    ("path", "expected"),
    [
        ("src/main/python/test_cache.py", True),
        ("cache_test.py", True),
        ("conftest.py", True),
        ("tests/helpers.py", True),
        ("tools/latest.py", False),
    ],
)
def test_is_test_file_follows_python_conventions(path, expected):
    assert get_language("python").is_test_file(path) == expected
