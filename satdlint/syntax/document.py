"""One version of a file: its path, text and language, and the values derived from them."""

import re
from bisect import bisect_left
from collections.abc import Callable, Sequence
from functools import cached_property
lazy from typing import Any

from satdlint.decoding import decode_with_encoding
from satdlint.errors import SatdlintError
from satdlint.syntax import get_language_for_path
from satdlint.syntax.base import Comment, build_comments
from satdlint.syntax.generated import is_generated
from satdlint.syntax.suppressions import Suppressions, may_have_directive

MAX_FILE_BYTES = 32 * 2**20
# These three limits do not apply to generated files.
MAX_CHECKED_CHARACTERS = 8_000_000
MAX_COMMENT_CHARACTERS = 2_000_000
MAX_COMMENT_LINES = 40_000
MAX_AUXILIARY_FILE_BYTES = 2**20
MISSING_BLOB_MESSAGE = "its content is missing from this clone"
SKIP_REASON_TOO_LARGE = "too large"
SKIP_REASON_NOT_TEXT = "not text"
_BINARY_SAMPLE_CHARACTERS = 4096
# Only escaped line ends and printable ASCII can change where a comment starts or ends.
_UNICODE_ESCAPE = r"u++00(0[aAdD]|[2-7][0-9a-fA-F])"


class UnreadableFileError(SatdlintError):
    """One file cannot be checked. The message omits its path.

    In an auxiliary language, a file with a `skip_reason` is skipped and causes no error.
    """

    def __init__(self, message: str, skip_reason: str | None = None) -> None:
        super().__init__(message)
        self.skip_reason = skip_reason


class LimitError(UnreadableFileError):
    def __init__(self, limit: str) -> None:
        message = f"larger than the limit of {limit}; split it or add it to `exclude`"
        super().__init__(message, SKIP_REASON_TOO_LARGE)


class SourceText:
    """`text` is what a compiler reads: LF line ends and, in Java, translated Unicode escapes."""

    def __init__(self, raw_text: str, translate_escapes: bool = False) -> None:
        raw_text = raw_text.removeprefix("\ufeff")
        if "\r" in raw_text:
            raw_text = raw_text.replace("\r\n", "\n").replace("\r", "\n")
        self.text = self._raw_text = raw_text
        self._cursor = (0, 1, 0)
        self._cached_line = (0, "")
        self._escape_offsets: list[int] = []
        self._offset_shifts = [0]
        may_have_escape = translate_escapes and "\\" in raw_text and "\\u" in raw_text
        if may_have_escape and re.search(rf"\\{_UNICODE_ESCAPE}", raw_text):
            # An escaped backslash starts no escape, so the pattern also consumes pairs.
            self.text = re.sub(rf"\\(?:\\|{_UNICODE_ESCAPE})", self._translate_escape, raw_text)

    def _translate_escape(self, escape: re.Match[str]) -> str:
        if escape[1] is None:
            return escape[0]
        shift = self._offset_shifts[-1]
        self._escape_offsets.append(escape.start() - shift)
        self._offset_shifts.append(shift + len(escape[0]) - 1)
        return chr(int(escape[1], 16)).replace("\r", "\n")

    @cached_property
    def lines(self) -> list[str]:
        """The lines as an editor shows them."""
        return self._raw_text.split("\n")

    def get_line(self, number: int) -> str:
        """Return `lines[number - 1]` by searching from the last position, without splitting."""
        # A minified file has many findings on one long line.
        if number != self._cached_line[0]:
            _, line, start = self._cursor
            for _ in range(number, line):
                start = self._raw_text.rfind("\n", 0, start - 1) + 1
            for _ in range(line, number):
                start = self._raw_text.index("\n", start) + 1
            end = self._raw_text.find("\n", start)
            self._cached_line = number, self._raw_text[start : end if end >= 0 else None]
        return self._cached_line[1]

    def get_position(self, offset: int) -> tuple[int, int]:
        """Return the 1-based line and column of `text[offset]`, counting from the last position."""
        offset += self._offset_shifts[bisect_left(self._escape_offsets, offset)]
        last_offset, line, line_start = self._cursor
        if offset < line_start:
            line_delta = -self._raw_text.count("\n", offset, line_start)
        else:
            line_delta = self._raw_text.count("\n", last_offset, offset)
        if line_delta:
            line_start = self._raw_text.rfind("\n", 0, offset) + 1
        self._cursor = (offset, line + line_delta, line_start)
        return line + line_delta, offset - line_start + 1


class Document:
    def __init__(self, path: str, raw_text: str = "", encoding: str = "utf-8") -> None:
        self.path = path
        self.encoding = encoding
        self.language = get_language_for_path(path)
        self.source = SourceText(raw_text, self.language.translates_unicode_escapes)
        self.text = self.source.text
        self._derived_values: dict[object, Any] = {}

    @classmethod
    def from_bytes(cls, path: str, data: bytes | None, encoding: str | None = None) -> Document:
        """`data` is None for a blob that is missing from the repository."""
        if data is None:
            raise UnreadableFileError(MISSING_BLOB_MESSAGE)
        check_file_size(len(data))
        try:
            document = cls(path, *decode_with_encoding(data, encoding))
        except SatdlintError as error:
            raise UnreadableFileError(str(error), SKIP_REASON_NOT_TEXT) from error
        if document._is_binary():
            raise UnreadableFileError(
                "not text: a binary file, or UTF-16 without a byte order mark "
                "(--encoding utf-16-le)",
                SKIP_REASON_NOT_TEXT,
            )
        return document

    def get_derived_value[Value](self, compute: Callable[[Document], Value]) -> Value:
        """Return `compute(self)`, cached: a `cached_property` for the layers above this one."""
        if compute not in self._derived_values:
            self._derived_values[compute] = compute(self)
        value: Value = self._derived_values[compute]
        return value

    def check_limits(self) -> None:
        """Raise `LimitError` if analysis would take too long. The cheapest test is first."""
        if len(self.text) <= MAX_COMMENT_LINES or self.is_generated:
            return
        if len(self.text) > MAX_CHECKED_CHARACTERS:
            raise LimitError(f"{MAX_CHECKED_CHARACTERS:,} characters")
        comments = "\n".join(self.segments[1::2])
        if len(comments) > MAX_COMMENT_CHARACTERS:
            raise LimitError(f"{MAX_COMMENT_CHARACTERS:,} characters of comments")
        if comments.count("\n") >= MAX_COMMENT_LINES:
            raise LimitError(f"{MAX_COMMENT_LINES:,} lines of comments")

    def _is_binary(self) -> bool:
        """Count control characters in code only: literals and comments may contain any."""
        sample = self.text[:_BINARY_SAMPLE_CHARACTERS]
        if "\0" not in sample:
            return False
        # A stray quote in binary data would mask the rest as a multi-line string.
        code = sample if self.language.is_auxiliary else self.language.mask_non_code(sample)
        return len(re.findall("[\0-\b\x0e-\x1f]", code)) > 1 + len("".join(code.split())) // 50

    @cached_property
    def is_generated(self) -> bool:
        return is_generated(self.language, self.text)

    @cached_property
    def segments(self) -> list[str]:
        """Alternating code and comments. For most files, no `Comment` is ever built from them."""
        return self.language.split_segments(self.text)

    @cached_property
    def raw_comments(self) -> list[Comment]:
        return build_comments(self.segments, self.language)

    @cached_property
    def suppressions(self) -> Suppressions:
        return Suppressions(self.raw_comments if may_have_directive(self.segments[1::2]) else ())

    @property
    def type_declaration(self) -> tuple[int, int, str]:
        """The line, column and name of the first type, or else the start of the file."""
        offset, name = self.language.find_first_type(self.text) or (0, "")
        return *self.source.get_position(offset), name

    @property
    def comments(self) -> Sequence[Comment]:
        """`raw_comments`, with satdlint's directives blanked."""
        return self.suppressions.comments or self.raw_comments

    @property
    def comment_texts(self) -> list[str]:
        """The `text` of each of `comments`."""
        return [comment.text for comment in self.suppressions.comments] or self.segments[1::2]


def check_file_size(byte_count: int, max_bytes: int = MAX_FILE_BYTES) -> None:
    if byte_count > max_bytes:
        message = f"larger than the limit of {max_bytes // 2**20} MiB"
        raise UnreadableFileError(message, SKIP_REASON_TOO_LARGE)
