"""Filters source text down to its significant code lines, or to its words."""

from satdlint.syntax.base import LanguageSpec

_WORD_BYTE_TABLE = bytes(
    byte if byte > 127 or chr(byte).isalnum() or byte in b"_$.\n" else 32 for byte in range(256)
)


def strip_comments(text: str, language: LanguageSpec) -> str:
    """Remove the comments from a `SourceText.text`, preserving line numbers."""
    segments = language.split_segments(text)
    segments[1::2] = ["\n" * comment.count("\n") or " " for comment in segments[1::2]]
    return "".join(segments)


def mask_non_words(text: str) -> str:
    """Replace all but newlines and words with spaces. As in the thesis, dots join words."""
    return text.encode("utf-8", "replace").translate(_WORD_BYTE_TABLE).decode()


def is_import_or_package(line: str) -> bool:
    return line.lstrip().startswith(("import ", "import\t", "package ", "package\t"))


def is_significant_line(line: str) -> bool:
    return bool(line.strip("{}(); \t\f"))


def extract_code_lines(text: str, language: LanguageSpec) -> dict[int, str]:
    """Return the significant lines of `text` without comments, keyed by 1-based line number."""
    lines = enumerate(strip_comments(text, language).split("\n"), 1)
    return {
        n: line for n, line in lines if is_significant_line(line) and not is_import_or_package(line)
    }
