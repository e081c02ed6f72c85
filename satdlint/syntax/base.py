"""The types of the language table: a row, and a comment in that row's language."""

# `NamedTuple` would evaluate the annotations.
from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from functools import cache, lru_cache
from itertools import accumulate, repeat

from satdlint.records import NamedTuple
from satdlint.syntax import source_paths
from satdlint.syntax.comment_styles import CODE_MASK, blank_c_delimiters, mask_statements
from satdlint.syntax.lexer import (
    NO_MATCH,
    CommentSyntax,
    Lexer,
    LiteralSyntax,
    compile_pattern,
    match_pattern,
)

type SymbolFinder = Callable[[LanguageSpec, str, Sequence[int]], Iterable[str | None]]

_compile_lexer = cache(Lexer)
# A file with debt in its code is masked twice: for the rules, then for the symbols.
_mask_non_code = lru_cache(1)(Lexer.mask_non_code)


class LanguageSpec(NamedTuple):
    """Each `text` is a `SourceText.text`. Masking preserves length. Patterns are verbose.

    The defaults describe C's comments.
    """

    name: str
    literals: LiteralSyntax
    comments: CommentSyntax = CommentSyntax("/", "//", ("/*", "*/"))
    blank_delimiters: Callable[[str], str] = blank_c_delimiters
    """Replaces a comment's delimiters with spaces."""
    mask_commented_code: Callable[[str], str] = mask_statements
    """Replaces commented-out code in a comment's body with `CODE_MASK`."""
    margin_characters: str = " \t/*"
    """The characters that can precede the text on a comment's continuation lines."""
    comment_openers: tuple[str, ...] = ("//", "/*")
    """Those that commented-out code can contain. That of a line comment is first."""
    comment_closers: tuple[str, ...] = ("*/",)
    symbol_finder: SymbolFinder = lambda language, text, offsets: [None] * len(offsets)
    is_documentation: Callable[[str], bool] = lambda comment: False
    comment_templates: tuple[str, ...] = ("// {}", "/* {} */")
    """Format strings for a comment beside code, in order of preference."""
    translates_unicode_escapes: bool = False
    header_pattern: str | None = None
    """Matches the prefix in which a generator signs a file. Default: up to the first brace."""
    declaration_pattern: str = NO_MATCH
    """Matches a declaration in masked code, with its name in the group `type` or `function`."""
    continuation_pattern: str = NO_MATCH
    """Matches the start of a line that continues a declaration at the same indentation."""
    has_script_blocks: bool = False
    """Whether the blocks of a script are symbols, as in `android.defaultConfig`."""
    type_finder: Callable[[LanguageSpec, str], tuple[int, str] | None] = lambda *_: None
    package_finder: Callable[[LanguageSpec, str], str] = lambda *_: ""
    throw_patterns: tuple[str, ...] = ()
    """A pattern for each keyword that throws. A language with none has no stubs."""
    placeholder_pattern: str | None = None
    """Matches a placeholder for missing code, such as Kotlin's `TODO`."""
    ignored_test_pattern: str | None = None
    """Matches a keyword that disables a test without an annotation."""
    skipped_test_pattern: str | None = None
    """A prefilter for `detection.code.script_tests`, which replaces the rules for JVM code."""
    test_suffixes: tuple[str, ...] = ()
    """Suffixes of test files, besides `Test` and Java's other conventions."""
    test_path_pattern: str | None = None
    """Matches within the path of a test file, also under `src/main`."""
    is_auxiliary: bool = False
    """Whether this is a non-JVM language: its third-party and data files are skipped."""
    supports_risk: Callable[[str], bool] = lambda path: False
    """Whether the risk model is validated for a path."""

    def __hash__(self) -> int:
        return hash(self.name)

    @property
    def lexer(self) -> Lexer:
        return _compile_lexer(self.comments, self.literals)

    def split_segments(self, text: str) -> list[str]:
        return self.lexer.split_segments(text)

    def find_comments(self, text: str) -> list[Comment]:
        return build_comments(self.split_segments(text), self)

    def mask_non_code(self, text: str) -> str:
        return _mask_non_code(self.lexer, text)

    def find_header_end(self, text: str) -> int:
        if self.header_pattern is None:
            return next(self.lexer.iter_braces(text)).start(1)
        return match_pattern(self.header_pattern, text).end()

    def find_enclosing_symbols(self, text: str, offsets: Sequence[int]) -> list[str | None]:
        """Return a name such as `Cache.evict` for each of the ascending `offsets`."""
        return list(self.symbol_finder(self, text, offsets))

    def find_first_type(self, text: str) -> tuple[int, str] | None:
        """Return the offset and the name of the first type that `text` declares."""
        return self.type_finder(self, text)

    def find_package(self, text: str) -> str:
        """Return the package that `text` declares, or an empty string."""
        return self.package_finder(self, text)

    def is_test_file(self, path: str) -> bool:
        if self.test_path_pattern and compile_pattern(self.test_path_pattern).search(f"/{path}"):
            return True
        return source_paths.is_test_file(path, self.test_suffixes)


class Comment(NamedTuple):
    start: int
    text: str
    """A slice of `SourceText.text`, with its delimiters."""
    language: LanguageSpec

    @property
    def body(self) -> str:
        """`text` with spaces for delimiters. Not stored: the prefilter rejects most comments."""
        return self.language.blank_delimiters(self.text.replace(CODE_MASK, " "))

    @property
    def is_documentation(self) -> bool:
        return self.language.is_documentation(self.text)


def build_comments(segments: Sequence[str], language: LanguageSpec) -> list[Comment]:
    """Return the comments among the alternating `segments` of `split_segments`."""
    starts = list(accumulate(map(len, segments)))[:-1:2]
    # `tuple.__new__` takes half the time of `Comment(...)`.
    return list(map(tuple.__new__, repeat(Comment), zip(starts, segments[1::2], repeat(language))))
