"""The rows for SQL, YAML and TOML."""

from functools import partial

from satdlint.syntax import comment_styles
from satdlint.syntax.base import LanguageSpec
from satdlint.syntax.languages.scripts import create_hash_masker, derive_hash_language
from satdlint.syntax.lexer import (
    C_BLOCK_COMMENT,
    CommentSyntax,
    LiteralStart,
    LiteralSyntax,
    compile_pattern,
    match_pattern,
)

# A backslash escapes a quote in MySQL, but not in standard SQL. The text after `\'` decides.
_SQL_LITERAL = r"""
    (?<=\b[qQ])' (?: \[.*?(?:\]'|$) | \{.*?(?:\}'|$) | \(.*?(?:\)'|$) )      # q'[it's]'
  | (?<!\b[eE])' (?:[^'\\\n]++|\\[^'\n])*+
    \\'(?=[ ]*+(?:[,);\n]|\|\||--|\Z)|[ ]++(?i:and|or|as|from|where|then|else|end)\b)
  | ' (?:[^'\\\n]++|\\.)*+ '
  | ' (?:[^'\\]++|\\[\s\S])*+ '(?!\w)           # Otherwise, the second quote opens a string.
  | '.*+ | \\. | "[^"\n]*+" | `[^`\n]*+`
""".replace("|$)", r"|(?=\n)|\Z)")
_DOLLAR_QUOTE = r"\$(?:[^\W\d]\w{0,62}+)?\$"
_DOLLAR_QUOTED_STRING = rf"(?P<tag>{_DOLLAR_QUOTE}) (?:[^$]++|(?!(?P=tag))\$)*+ (?P<end>(?P=tag)|)"
_VALUE_CONTEXT = r"(?i:[(,=|]|\b(?:select|is|like|then|else|return|default|execute))\s*+\Z"
_MAX_LOOKBEHIND_CHARACTERS = 80


def _open_dollar_quoted_string(text: str, offset: int) -> LiteralStart | None:
    """Only a value is a string. A function's body is code, and MySQL's `END $$` a terminator."""
    start = max(0, offset - _MAX_LOOKBEHIND_CHARACTERS)
    is_value = compile_pattern(_VALUE_CONTEXT).search(text, start, offset)
    return (offset, _DOLLAR_QUOTED_STRING) if is_value else None


_SQL_STATEMENT = r"""
    (?:SELECT|INSERT|UPDATE|DELETE|CREATE|ALTER|DROP|GRANT|SET|FROM|WHERE|AND|CONSTRAINT)[ ]
  | (?:select|insert|update|delete|create|alter|drop|grant|set)[ ].*[;(]$
"""

SQL = LanguageSpec(
    name="sql",
    # MySQL's `#` is no comment in `#temporary_table` or in the operator `#>`.
    comments=CommentSyntax("-/#", r"--|(?<!\S)\#(?=[\s\#])|(?<![^\n])\#", ("/*", "*/")),
    literals=LiteralSyntax("'\"`\\$", _SQL_LITERAL, _DOLLAR_QUOTE, _open_dollar_quoted_string),
    blank_delimiters=comment_styles.blank_sql_delimiters,
    mask_commented_code=partial(
        comment_styles.mask_statements, statement_pattern=_SQL_STATEMENT, line_delimiter="--"
    ),
    margin_characters=" \t-#/*",
    comment_openers=("--", "/*"),
    comment_templates=("-- {}", "/* {} */"),
    header_pattern=rf"(?>\s++|--.*+|\#.*+|{C_BLOCK_COMMENT})*+",
    is_auxiliary=True,
)

# A quote that no delimiter follows belongs to the continuation line of a plain scalar.
_QUOTED_SCALAR = r"""
    (?: "(?:[^"\\]++|\\[\s\S])*+" | '(?:[^']++|'')*+' ) (?=[ \t]*+(?:[\n:,\]}\#]|\Z))
"""
_BLOCK_SCALAR_START = r"[|>][-+1-9]{0,2}+(?=[ \t]*+(?:\n|\Z)|[ \t]++\#)"
_YAML_TOKEN = rf"""
    {_QUOTED_SCALAR}
  | (?:---|[-?:])(?!\S) | [!&]\S*+                                    # indicator, tag or anchor
  | (?!{_BLOCK_SCALAR_START}) [^\s\#\[{{]
    (?:[^\s:]++|:(?=\S)|[ \t]++(?=[^\s\#]))*+                         # plain scalar
"""
_FLOW_COLLECTION_BODY = rf"""
    (?: [\s,:?]++ | {_QUOTED_SCALAR} | [!&][^\s,\[\]{{}}]*+
      | (?!(?<!\S)\#) [^\s,\[\]{{}}] (?:[^\s:,\[\]{{}}]++|:(?=[^\s,\[\]{{}}])|\s++(?=[^\s\#]))*+ )*+
    (?: (?P<comment>\#.*+) | (?P<nested>[\[{{]) | [\]}}] )?
"""
_PARENT_NODE = r"(?P<entries>[ ]*+(?:[-?:][ ]++)*+) (?:[!&]\S*+[ ]++)*+ (?P<key>(?!---)[^|>])?"
_SCALAR_HEADER = r"[|>][-+]?(?P<indent>\d)? .*+ (?:\n[ ]*+(?=\n))*+ \n?(?P<margin>[ ]*+)"


def _open_yaml_literal(text: str, offset: int) -> LiteralStart:
    if text[offset] in "[{":
        return offset + 1, _FLOW_COLLECTION_BODY
    parent = match_pattern(_PARENT_NODE, text, text.rfind("\n", 0, offset) + 1)
    parent_indent = len(parent["entries"] if parent["key"] else parent["entries"].rstrip()[:-1])
    header = match_pattern(_SCALAR_HEADER, text, offset)
    if header["indent"]:
        indent = parent_indent + int(header["indent"])
    else:
        indent = max(parent_indent + 1, len(header["margin"]))
    lines = rf"(?:\n(?:[ ]{{{indent}}}.*+|[ ]*+(?=\n)))*+"
    return offset, rf"\S++[ \t]*+ (?P<comment>\#.*+)? {lines} (?P<end>)"


YAML = derive_hash_language(
    name="yaml",
    comments=CommentSyntax("#", r"(?<!\S)\#"),
    # A plain scalar, which can contain quotes, starts with any character.
    literals=LiteralSyntax(
        "".join(map(chr, range(33, 256))),
        _YAML_TOKEN,
        rf"[\[{{]|{_BLOCK_SCALAR_START}",
        _open_yaml_literal,
    ),
    mask_commented_code=create_hash_masker(r"""
        (?:-[ ])? [a-z][\w./-]*+: (?:[ ]++(?:\S++|[\[{$].*))? $              # size: 1
    """),
)

_TOML_STRING = r"""
    "{3} (?:[^"\\]++|\\[\s\S]?|"(?!""))*+ "{0,5} | '{3} (?:[^']++|'(?!''))*+ '{0,5}
  | " (?:[^"\\\n]++|\\.?)*+ "? | ' [^'\n]*+ '?
"""

TOML = derive_hash_language(
    name="toml",
    literals=LiteralSyntax("\"'", _TOML_STRING),
    mask_commented_code=create_hash_masker(r"[\w.\0-]++[ ]*+=[ ]*+\S | \[++[\w.\0-]++\]++$"),
)
