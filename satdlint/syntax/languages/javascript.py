"""The rows for JavaScript and TypeScript, with JSX."""

from functools import partial

from satdlint.syntax import comment_styles, symbols
from satdlint.syntax.base import LanguageSpec
from satdlint.syntax.lexer import (
    C_BLOCK_COMMENT,
    LiteralStart,
    LiteralSyntax,
    compile_pattern,
)
from satdlint.syntax.symbols import ARGUMENTS

_COMMENT = rf"{C_BLOCK_COMMENT}|//.*+"
_TEMPLATE_TEXT = r"[^`\\$]++|\\[\s\S]?|\$(?!\{)"
_LITERAL = r"""
    " (?:[^"\\\n]++|\\[\s\S]?)*+ "?
  | ' (?:[^'\\\n]++|\\[\s\S]?)*+ '?
  | ` (?![^`]*+`)                                        # never closed
"""
_TEMPLATE_BODY = rf"(?:{_TEMPLATE_TEXT})*+ (?:(?P<code>\$\{{)|`)?"
_REGEX_BODY = r"(?:[^/\\\[\n]++|\\.?|\[(?:[^\]\\\n]++|\\.?)*+\]?)*+ /?"

# The lookahead rejects the type parameters of `<T,>(a)`, `<T extends A>(a)` and `<T>(a) =>`.
_JSX_START = r"""
    <(?<!<<) (?! (?:const\s++)? [\w$]++ (?:\s*+[,=]|\s++extends\s|>\((?![^\n<]{0,200}+</)) )
    (?:[^\W\d]|[$>])
"""
_TYPE_ARGUMENTS = r"<(?:[^<>]++|(?<==)>|<(?:[^<>]++|<[^<>]*+>)*+>)*+>"
_JSX_TAG = rf"""
    (?: [^{{}}<>/"']++ | "[^"]*+" | '[^']*+' | ["'] | /(?![/*>]) | (?<=\w){_TYPE_ARGUMENTS} )*+
    (?: (?P<comment>{_COMMENT}) | (?P<code>\{{) | (?P<goto_children>>) | (?P<nested><) | /> )?
"""
# Text cannot contain `}`. That brace, or an unindented statement, ends an unclosed element.
_JSX_CHILDREN = r"""
    (?: [^{}<\n]++ | \n(?!(?:export|import|function|class|const|let|var)[ ]|\);) )*+
    (?: (?P<code>\{) | </[^<>]*+>? | (?P<push_tag><) )?
"""
_OPERAND_KEYWORD = r"""
    (?<![\w$.]) (?:return|typeof|case|in|of|else|do|void|delete|throw|yield|await|default) \Z
"""
_MAX_KEYWORD_CHARACTERS = 8
_MAX_LOOKBEHIND_CHARACTERS = 200


def _open_literal(text: str, offset: int) -> LiteralStart | None:
    if text[offset] == "`":
        return offset + 1, _TEMPLATE_BODY
    if not _expects_operand(text, offset):
        return None
    return offset + 1, _REGEX_BODY if text[offset] == "/" else _JSX_TAG


def _expects_operand(text: str, offset: int) -> bool:
    """Whether the `/` or `<` at `offset` starts a regular expression or an element."""
    prefix = text[max(0, offset - _MAX_LOOKBEHIND_CHARACTERS) : offset]
    code = prefix.rstrip()
    # The previous token may be behind a comment. A binary operator is followed by a space.
    if "\n" in prefix[len(code) :] or code.endswith("*/"):
        return not text.startswith(" ", offset + 1)
    # TypeScript's non-null assertion is a postfix operator: `size! / 2`.
    code = code.removesuffix("!") if code[-2:-1].strip() else code
    if code[-1:].isalnum():
        keyword_start = max(0, len(code) - _MAX_KEYWORD_CHARACTERS)
        return bool(compile_pattern(_OPERAND_KEYWORD).search(code, keyword_start))
    return not code.endswith((*"_$.)]}\"'`", "++", "--"))


_NAME = r"\#?[^\W\d][\w$]*+|\$[\w$]*+"
_TYPE_PARAMETERS = r"(?:<[^()\n]{1,200}>)?"
_TYPE_ANNOTATION = r"(?::[^=;{}()\n]{1,200}+)?"
_DECLARATION = rf"""
    (?:class|interface|enum|namespace)[ ]++ (?!extends\b) (?P<type>{_NAME})
  | function(?:[ ]*+\*[ ]*+|[ ]++) (?P<function>{_NAME})
  | (?:[xf]?(?:describe|it|test|context)|suite) (?:\.\w++){{0,2}}+
    (?=\(\s*+(?P<test>"[ ]*+")\s*+,)                                    # it("evicts a key",
  | (?!(?:if|for|while|switch|catch|with|function|return|async|await)\b)
    (?:[\w$]++\.){{0,8}}+ (?P<member>{_NAME})
    (?= {_TYPE_PARAMETERS} [ ]?{ARGUMENTS} {_TYPE_ANNOTATION} \s*+\{{   # evict(key) {{
      | (?:{_TYPE_ANNOTATION}[ ]*+=|:) \s*+ (?:async\s*+)?
        (?:(?:React\.)?(?:memo|forwardRef|useCallback){_TYPE_PARAMETERS}\(\s*+(?:async\s*+)?)?
        (?: function\b(?![ ]++\w)                                       # evict: function (
          | (?:{_TYPE_PARAMETERS}{ARGUMENTS}{_TYPE_ANNOTATION}|[\w$]++) [ ]*+=> ) )
"""
# In a comment's body, quotations and therefore string literals are masked with NUL.
_STATEMENT = r"""
    (?:export[ ])?(?:const|let|var)[ ] (?:[\w$]++[ ]?[:=]|[{\[])        # const size = 1
  | (?:import|export)[ ].*\0++;?$                                       # import a from "a"
  | (?:(?:return|await|new)[ ])? [\w$.?!]++ \( (?:.*[)(,])? ;?$         # cache.evict(key)
  | [a-z][\w$.]*+[ ] [-+]?= [ ]\S                                       # size = 1
  | [\w$\0]++:[ ]\S++,$                                                 # size: 1,
  | </?[A-Za-z][\w.]*+ (?:[ ][\w-]++=.*|[ ]?/?>(?:.*>)?)? $             # <Button size={1}
  | eslint-(?:dis|en)able | prettier-ignore
"""

JAVASCRIPT = LanguageSpec(
    name="javascript",
    literals=LiteralSyntax(
        "\"'`/<",
        _LITERAL,
        f"[`/]|{_JSX_START}",
        _open_literal,
        frozendict(tag=_JSX_TAG, children=_JSX_CHILDREN),
    ),
    mask_commented_code=partial(comment_styles.mask_statements, statement_pattern=_STATEMENT),
    is_documentation=comment_styles.is_javadoc,
    header_pattern=rf"""(?>\s++|{_COMMENT}|\#!.*+|["']use[ ]\w++["'];?)*+""",
    symbol_finder=symbols.find_scoped_symbols,
    declaration_pattern=_DECLARATION,
    continuation_pattern=r"[{.]|(?:extends|implements)\b",
    skipped_test_pattern=r"skip|todo|fixme|x(?:it|test|describe|context|specify|suite)\b",
    test_path_pattern=r"""
        [._-](?:test|spec|e2e-spec|cy)\.[cm]?[jt]sx?$ | /(?:__tests__|__mocks__|cypress|e2e)/
    """,
    is_auxiliary=True,
)
TSX = JAVASCRIPT._replace(name="typescript")
# Without JSX, `<Type>value` is a cast.
TYPESCRIPT = TSX._replace(literals=LiteralSyntax("\"'`/", _LITERAL, "[`/]", _open_literal))
