"""The rows of the language table for Java, Kotlin, Groovy, Scala and Maven's `pom.xml`."""

import re
from functools import partial

from satdlint.syntax import comment_styles, symbols
from satdlint.syntax.base import LanguageSpec
from satdlint.syntax.lexer import (
    C_BLOCK_COMMENT,
    CommentSyntax,
    LiteralStart,
    LiteralSyntax,
    build_block_pattern,
    compile_pattern,
)
from satdlint.syntax.source_paths import is_build_logic
from satdlint.syntax.symbols import ANNOTATION, ARGUMENTS, NAME

JAVA_STRING = r'"""[ \t\f]*+\n(?:[^"\\]++|\\[\s\S]?|"(?!""))*+(?:""")?|"(?:[^"\\\n]++|\\.?)*+"?'
CHARACTER = r"'(?:[^'\\\n]|\\(?:u++[0-9a-fA-F]{4}|[0-7]{1,3}|.))'"
# A text block, and a double quote as a character, do not match.
_CLOSED_JAVA_CODE = r"""(?: [^"]++ | "(?<!['\\]") (?:[^"\\\n\0]++|\\[^\n\0])*+ " )*+"""

JAVA = LanguageSpec(
    name="java",
    literals=LiteralSyntax(
        "\"'", f"{JAVA_STRING}|{CHARACTER}", closed_code_pattern=_CLOSED_JAVA_CODE
    ),
    is_documentation=comment_styles.is_javadoc,
    translates_unicode_escapes=True,
    symbol_finder=symbols.iter_java_symbols,
    type_finder=symbols.find_first_java_type,
    package_finder=symbols.find_java_package,
    throw_patterns=(r"throw\b",),
    supports_risk=lambda path: True,
)

# Kotlin, Groovy and Scala have code in strings, and statements without semicolons.

_FLAT_INTERPOLATION = r"""\$\{[^{}"'`/\n]*+\}"""
"""Embedded code without a string, comment or brace, such as `${user.name}`."""
_HEADER = rf"""
    (?> \s++ | {C_BLOCK_COMMENT} | //.*+ | \#!.*+
      | (?:package|import)[ ][^\n/{{]*+ (?:(?<=\.)\{{[^{{}}]*+\}})?   # import a.{{B, C}}
      | @[\w.:]++ (?:\([^()]*+\))?                                    # @file:JvmName("A")
    )*+
"""
# In a comment's body, quotations and therefore string literals are masked with NUL.
_STATEMENT = r"""
    (?:(?:private|protected|internal|override|implicit|lazy|const|lateinit|suspend)[ ])*+
    (?:va[lr]|def|fun)[ ] (?:[(<]|[\w.\0]++[ ]?[:=(<\[])       # val size = 1
  | import[ ]\w++\.\S++$                                       # import a.b.C
  | (?:return[ ]|throw[ ](?:new[ ])?|@)? [\w.?!]++ (?:[<\[][\w., ]*+[>\]])?
    \( (?:.*[)(,])? $                                          # cache.evict(key)
  | [a-z][\w.]*+[ ] [-+:]?= [ ]\S                              # version := "1.0"
  | (?:if|while)[ ]\(.*\)                                      # if (stale) return
  | [a-z]\w*+[ ] (?:\w++:[ ])? \0++$                           # implementation 'a:b:1'
"""
_CONTINUATION = rf"""
    [{{:=.] | (?:extends|with|derives|implements|throws|where|else|catch|finally|yield)\b
  | (?:(?:{ANNOTATION}|private|internal|protected|public)\s++){{0,4}}+ constructor\b
"""
_derive_jvm_language = partial(
    JAVA._replace,
    mask_commented_code=partial(comment_styles.mask_statements, statement_pattern=_STATEMENT),
    translates_unicode_escapes=False,
    header_pattern=_HEADER,
    continuation_pattern=_CONTINUATION,
    symbol_finder=symbols.find_scoped_symbols,
    type_finder=symbols.find_first_declared_type,
    package_finder=symbols.join_package_clauses,
)


def _build_line_body(content: str, code_start: str = r"\$\{") -> str:
    """Return the `body_pattern` of a one-line string that consists of `content`."""
    return rf'(?:{content})*+ (?:(?P<code>{code_start})|"|(?P<unclosed>))'


def _build_multiline_body(content: str, code_start: str = r"\$\{") -> str:
    return rf'(?:{content})*+ (?:(?P<code>{code_start})|"*+)'


_KOTLIN_DOLLAR = rf"\$(?!\{{)|{_FLAT_INTERPOLATION}"
_KOTLIN_LITERAL = rf"""
    "(?!"")(?<!\$") (?:[^"\\$\n]++|\\.|{_KOTLIN_DOLLAR})*+ "           # "Hello, ${{user.name}}"
  | "{{3}}(?<!\$"{{3}}) (?:[^"$]++|"(?!"")|{_KOTLIN_DOLLAR})*+ "{{3,}}+  # a raw string
  | {CHARACTER}                                                        # '"'
  | `[^`\n]++`                                                         # `it's a name`
"""
_MAX_DOLLAR_COUNT = 8


def _open_kotlin_literal(text: str, offset: int) -> LiteralStart:
    # In `$$"..."`, embedded code starts with two dollar signs.
    prefix = text[max(0, offset - _MAX_DOLLAR_COUNT) : offset]
    code_start = rf"\${{{max(1, len(prefix) - len(prefix.rstrip('$')))}}}\{{"
    if text.startswith('"""', offset):
        content = rf'[^"$]++|"(?!"")|(?!{code_start})\$'
        return offset + 3, _build_multiline_body(content, code_start)
    content = rf'[^"\\$\n]++|\\.?|(?!{code_start})\$'
    return offset + 1, _build_line_body(content, code_start)


KOTLIN = _derive_jvm_language(
    name="kotlin",
    comments=JAVA.comments._replace(blocks_nest=True),
    literals=LiteralSyntax("\"'`", _KOTLIN_LITERAL, '"', _open_kotlin_literal),
    declaration_pattern=rf"""
        (?:class|interface|object)(?<!:class)[ ]++ (?P<type>{NAME})     # but not `A::class`
      | fun(?=[ <](?!interface) [^\n={{}}]{{0,200}}? (?<![\w"])
              (?P<function>{NAME})[ ]*+\()                              # fun <T> List<T>.second(
    """,
    has_script_blocks=True,
    throw_patterns=(r"throw\b", r"error(?=\()"),
    placeholder_pattern=r"TODO(?=[ ]*+\()",
    supports_risk=lambda path: path.endswith(".kt") and not is_build_logic(path),
)

_GROOVY_LINE = r"""[^"\\$\n]++|\\[\s\S]?|\$(?!\{)"""
_GROOVY_LINES = r"""[^"\\$]++|\\[\s\S]?|"(?!""(?!"))|\$(?!\{)"""
_GROOVY_LITERAL = rf"""
    '(?!'') (?:[^'\\\n]++|\\[\s\S]?)*+ '?                     # '**/*.java'
  | "(?!"") (?:{_GROOVY_LINE}|{_FLAT_INTERPOLATION})*+ "       # "Hello, ${{user.name}}"
  | '{{3}} (?:[^'\\]++|\\[\s\S]?|'(?!''(?!')))*+ '*+          # three single quotes
"""
_SLASHY_BODY = r"(?:[^/\\$]++|\\/?|\$(?!\{))*+ (?:(?P<code>\$\{)|/)?"
_DOLLAR_SLASHY_BODY = r"""
    (?: [^/$]++ | /(?!\$)                  # $/a/b/$
      | \$(?:\$|/(?!\$)|/\$|(?!\{))        # A dollar escapes a dollar or a slash.
    )*+ (?:(?P<code>\$\{)|/\$)?
"""
_CLOSED_SLASHY_STRING = r"""
    / (?:[^/\\\n]++|\\/?)*+
    (?: /                                  # On the first line, any slash closes the string.
      | \n (?:[^/\\]++|\\/?)*+ /(?![/*]) ) # On a later line, a slash that starts no comment.
"""
_OPERAND_KEYWORDS = ("return", "case", "in", "assert", "else", "yield", "throw")
_MAX_LOOKBEHIND_CHARACTERS = 200


def _open_groovy_literal(text: str, offset: int) -> LiteralStart | None:
    if text.startswith('"""', offset):
        return offset + 3, _build_multiline_body(_GROOVY_LINES)
    if text[offset] == '"':
        return offset + 1, _build_line_body(_GROOVY_LINE)
    if text[offset] == "$":
        return offset + 2, _DOLLAR_SLASHY_BODY
    match_string = compile_pattern(_CLOSED_SLASHY_STRING).match
    is_string = _expects_operand(text, offset) and match_string(text, offset)
    return (offset + 1, _SLASHY_BODY) if is_string else None


def _expects_operand(text: str, offset: int) -> bool:
    """Whether the slash at `offset` starts a string, as in `x =~ /a/`, and not a division."""
    prefix = text[max(0, offset - _MAX_LOOKBEHIND_CHARACTERS) : offset]
    code = prefix.rstrip()
    if not (code[-1:].isalnum() or code.endswith((*"_$)]}\"'\\", "++", "--", "*/"))):
        return True
    if code.endswith(_OPERAND_KEYWORDS) and re.split(r"[^\w$.]", code)[-1] in _OPERAND_KEYWORDS:
        return True
    return "\n" in prefix[len(code) :] and not text.startswith(" ", offset + 1)


GROOVY = _derive_jvm_language(
    name="groovy",
    literals=LiteralSyntax("\"'$/", _GROOVY_LITERAL, r'["/]|(?<![\w$])\$/', _open_groovy_literal),
    # Only the preceding token distinguishes a method from a call with a closure.
    declaration_pattern=rf"""
        (?:class|interface|trait|enum|record)[ ]++ (?P<type>{NAME})
      | (?: (?:def|void|boolean|int|long|double|float|char|byte|short|task
              |public|protected|private|static|final) (?:\[\])*+ [ ]++   # def "evicts a key"() {{
          | [A-Z][\w$]*+ (?:<[\w .,?<>\[\]]{{0,200}}>)?
            (?:\[\])*+ [ ]++                                             # List<Key> keys() {{
          | (?<!new[ ])(?=[A-Z])                                         # Cache(int size) {{
        )
        (?P<function>{NAME}) (?=[ ]*+ {ARGUMENTS} \s*+ (?:throws\s[\w\s.,]{{0,400}}+)? \{{)
    """,
    has_script_blocks=True,
    test_suffixes=("Spec.groovy", "Specification.groovy"),
    supports_risk=lambda path: False,
)

# `$$` is a dollar sign and `$"` is a quote: neither starts code or closes the string.
_SCALA_LINE = r"""[^"\\$\n]++|\\["\\]?|\$(?:[$"]|(?!\{))"""
_SCALA_LINES = r"""[^"$]++|"(?!"")|\$(?:\$|"(?!"")|(?!\{))"""
_SCALA_LITERAL = rf"""
    "(?!"")(?<!\w") (?:[^"\\\n]++|\\.?)*+ "?                  # "no ${{code}} here"
  | "(?!"") (?:{_SCALA_LINE}|{_FLAT_INTERPOLATION})*+ "        # s"Hello, ${{user.name}}"
  | "{{3}}(?<!\w"{{3}}) (?:[^"]++|"(?!""))*+ "*+              # a raw string
  | {CHARACTER}                                               # '"', but not 'symbol or '{{ x }}
  | `[^`\n]++`                                                # `it's a name`
"""
_XML_START = r"""
    <(?<=[\s({]<) (?: [^\W\d][\w:.-]*+ (?: \s*+/?>                     # <br/>
                                         | \s++[\w:.-]++\s*+=(?!=) )   # <a href=
                    | !-- | !\[CDATA\[ )
"""
_XML_TEXT_BLOCK = r"""
    !-- (?:[^-]++|-(?!->))*+ (?:-->)?                          # <!-- a comment -->
  | !\[CDATA\[ (?:[^\]]++|\](?!\]>))*+ (?:\]\]>)?              # <![CDATA[ text ]]>
"""
_XML_ELEMENT_BODY = rf"""
    (?: [^<{{/=]++ | \{{\{{ | /(?!>) | =(?:"[^"<\n]*+")? | <(?:{_XML_TEXT_BLOCK}) | <(?![\w/]) )*+
    (?: (?P<code>\{{) | (?P<nested><\w) | /> | </[^<>]*+>? )?
"""


def _open_scala_literal(text: str, offset: int) -> LiteralStart:
    if text.startswith('"""', offset):
        return offset + 3, _build_multiline_body(_SCALA_LINES)
    if text[offset] == '"':
        return offset + 1, _build_line_body(_SCALA_LINE)
    return offset + 1, _XML_TEXT_BLOCK if text[offset + 1] == "!" else _XML_ELEMENT_BODY


SCALA = _derive_jvm_language(
    name="scala",
    comments=KOTLIN.comments,
    literals=LiteralSyntax("\"'`<", _SCALA_LITERAL, f'"|{_XML_START}', _open_scala_literal),
    declaration_pattern=rf"""
        (?:class|trait|object|enum|given)[ ]++ (?P<type>{NAME})
      | def[ ]++ (?P<function>(?:{NAME})(?:(?<=_)=)?|[^\w\s(){{}}\[\]]++)   # size, size_=, ++
    """,
    throw_patterns=(r"throw\b", r"sys\.error\b"),
    placeholder_pattern=r"\?\?\? (?<![-+*/?!<|&^~%]\?\?\?) (?![-+*?!<>=|&^~%])",
    ignored_test_pattern=r"ignore\b (?<![\w.]ignore)",
    test_suffixes=("Spec.scala", "Suite.scala", ".test.scala"),
    supports_risk=lambda path: path.endswith(".scala") and not is_build_logic(path),
)

_XML_LITERAL = rf"{build_block_pattern('<![CDATA[', ']]>')}|<\?[^<>]*+>"

MAVEN = LanguageSpec(
    name="maven",
    comments=CommentSyntax("<", block_delimiters=("<!--", "-->")),
    literals=LiteralSyntax("<", _XML_LITERAL),
    blank_delimiters=comment_styles.blank_xml_delimiters,
    mask_commented_code=comment_styles.mask_xml_elements,
    margin_characters=" \t~",
    comment_templates=(),
    header_pattern=rf"(?>[^<]++|{build_block_pattern('<!--', '-->')}|{_XML_LITERAL}|<!)*+",
    symbol_finder=symbols.find_pom_symbols,
)
