"""The rows for Python and shell scripts."""

from collections.abc import Callable
from functools import cache, partial

from satdlint.syntax import comment_styles, symbols
from satdlint.syntax.base import LanguageSpec
from satdlint.syntax.lexer import CommentSyntax, LiteralStart, LiteralSyntax

derive_hash_language = partial(
    LanguageSpec,
    comments=CommentSyntax("#", r"\#"),
    blank_delimiters=comment_styles.blank_hash_delimiters,
    margin_characters=" \t#",
    comment_openers=("# ",),
    comment_closers=(),
    comment_templates=("# {}",),
    header_pattern=r"(?:\s++|\#.*+|---)*+",
    is_auxiliary=True,
)


def create_hash_masker(statement_pattern: str) -> Callable[[str], str]:
    """Return a `mask_commented_code`. In `statement_pattern`, NUL matches a string literal."""
    return partial(
        comment_styles.mask_statements, statement_pattern=statement_pattern, line_delimiter=" #"
    )


_PYTHON_STRING = r"""
    "{3} (?:[^"\\]++|\\[\s\S]?|"(?!""))*+ (?:"{3})?
  | '{3} (?:[^'\\]++|\\[\s\S]?|'(?!''))*+ (?:'{3})?
  | " (?:[^"\\\n]++|\\[\s\S]?)*+ "?
  | ' (?:[^'\\\n]++|\\[\s\S]?)*+ '?
"""
_FORMAT_PREFIX = r"(?<=\b[fFtT])|(?<=\b[fFtT][rR])|(?<=\b[rR][fFtT])"
# A field that closes on its line has no comment: its `#` is a format, as in `{size:#x}`.
_ONE_LINE_FIELD = r"""\{ (?:[^{}'"\n]++|'[^'\n]*+'|"[^"\n]*+"|\{[^{}\n]*+\}){0,50}+ \}"""


@cache
def _build_format_string_body(quote: str) -> str:
    content = rf"\\[^{{]? | \{{\{{ | {_ONE_LINE_FIELD}"
    if len(quote) == 1:
        content += rf"| [^{quote}\\{{\n]++"
    else:
        content += rf"| [^{quote[0]}\\{{]++ | (?!{quote}){quote[0]}"
    return rf"(?:{content})*+ (?:(?P<code>\{{)|{quote}|(?P<unclosed>))"


def _open_format_string(text: str, offset: int) -> LiteralStart:
    quote = text[offset] * (3 if text.startswith(text[offset] * 3, offset) else 1)
    return offset + len(quote), _build_format_string_body(quote)


PYTHON = derive_hash_language(
    name="python",
    literals=LiteralSyntax(
        "\"'", f"(?!{_FORMAT_PREFIX})(?:{_PYTHON_STRING})", "[\"']", _open_format_string
    ),
    mask_commented_code=create_hash_masker(r"""
        (?:import[ ][\w.]++(?:[ ]as[ ]\w++)?$|from[ ][\w.]++[ ]import[ ])   # import a.b
      | (?:def|class)[ ]\w++[(:]                                            # def evict(key):
      | (?:(?:return|raise|await|assert)[ ]|@)? [\w.]++ \( (?:.*[)(,])? $   # cache.evict(key)
      | [a-z_][\w.\[\]\0]*+[ ] [-+]?= [ ]\S                                 # size = 1
      | (?:if|elif|for|while|with|except)[ ].*[=(.\[].*:$                   # if size == 0:
    """),
    # A module's docstring is part of its header.
    header_pattern=rf"(?:\s++|\#.*+|{_PYTHON_STRING})*+",
    symbol_finder=symbols.find_scoped_symbols,
    declaration_pattern=r"class[ ]++(?P<type>\w++) | def[ ]++(?P<function>\w++)",
    skipped_test_pattern="kip|xfail|expectedFailure",
    test_path_pattern=r"/(?:test_[^/]*|[^/]*_test|tests|conftest)\.py$",
)

_EXPANSION = r"\$\{ (?:[^{}\n]++|\{[^{}\n]*+\})*+ \}"
_BACKTICKS = r"` (?:[^`\\]++|\\[\s\S])*+ `"
_ARITHMETIC = r"\(\( (?:[^()\n]++|\((?:[^()\n]++|\([^()\n]*+\))*+\))*+ \)\)"
# A case pattern's parenthesis does not close a command substitution.
_CASE_PATTERN = (
    r"(?:;;&?|\bcase[ ]\S{1,200}+[ ]in) \s++ (?!esac\b|\#) [^()\s]++ (?:[ ]\|[ ][^()\s]++)*+ \)"
)
_SHELL_LITERAL = rf"""
    \\[\s\S] | '[^']*+' | \$' (?:[^'\\]++|\\[\s\S]?)*+ '? | "(?![^"]*+") | <<<
  | {_BACKTICKS} | {_EXPANSION} | {_ARITHMETIC} | {_CASE_PATTERN}
"""
_DOUBLE_QUOTED_BODY = rf"""
    (?: [^"\\$`]++ | \\[\s\S]? | {_BACKTICKS} | {_EXPANSION} | ` | \$(?!\() )*+
    (?: (?P<code>\$\() | " )?
"""
_HEREDOC_START = r"""<<(?<!<<<) -?[ \t]*+ (?:["'].|\\?[^\W\d]|[!.])"""
# Of several heredocs on one line, the last one's terminator ends them all.
_HEREDOC = r"""
    (?: <<[^<\n]{1,200}+ (?=<<[^<]) )*+
    << (?P<dash>-)? [ \t]*+ (?P<quote>["'])? \\?
    (?P<word> (?(quote)[^"'\n]*+|[^\s;&|<>()`"']*+) ) (?(quote)["']?)
    (?: [^\\"'\#\n]++ | \\[\s\S]? | "[^"\n]*+"? | '[^'\n]*+'? | (?<=\S)\# )*+ (?P<comment>\#.*+)?
    (?: \n (?! (?(dash)\t*+) (?P=word) [ \t]*+(?![^\n)]) ) .*+ )*+
    (?P<end> \n\t*+(?P=word) | )
"""


def _open_shell_literal(text: str, offset: int) -> LiteralStart:
    if text[offset] == '"':
        return offset + 1, _DOUBLE_QUOTED_BODY
    return offset, _HEREDOC


SHELL = derive_hash_language(
    name="shell",
    comments=CommentSyntax("#", r"(?<![^\s;&|(])\#"),
    literals=LiteralSyntax(
        "\"'`\\$<(;c", _SHELL_LITERAL, f'"|{_HEREDOC_START}', _open_shell_literal
    ),
    mask_commented_code=create_hash_masker(r"""
        (?:(?:export|local|readonly)[ ])? \w++ \+?= \S                      # SIZE=1
      | (?:if|elif|while)[ ]\[ | .*;[ ](?:then|do)$                         # if [ -f a ]; then
      | [a-z.$][^\s:,]*+ [ ](?:--?[a-zA-Z]|[$\0])                           # rm -rf "$target"
      | shellcheck[ ]\w++=
    """),
)
