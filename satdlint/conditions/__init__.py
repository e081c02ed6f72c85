"""Parses and resolves what a debt waits for: a ticket, a date or a version."""

import re

BUILD_FILE_SUFFIXES = (
    *("/pom.xml", "/maven.config", "/gradle.properties"),
    *(".gradle", ".gradle.kts", ".versions.toml"),
)
"""The files that can set a version. A suffix that starts with a slash is a file name."""

# A number in the same sentence.
_NUMBER_AHEAD = r"(?:[^0-9.\s]|\s++|\.(?!\s)){0,400}+[0-9]"
# One pattern for each conjunction, since `re` finds a literal much faster than an alternation.
_CONDITION_OUTLINES = {
    **{word: word + _NUMBER_AHEAD for word in ("once", "when", "after", "til", "soon")},
    "ever": rf"ever\b(?<!\wever){_NUMBER_AHEAD}",
}


def is_build_file(path: str) -> bool:
    return f"/{path}".endswith(BUILD_FILE_SUFFIXES)


def may_have_condition(text: str) -> bool:
    """Return false only if the comment `text` has no untagged condition in prose."""
    if not may_name_version(text):
        return False
    text = text.lower()
    conjunctions = filter(text.__contains__, _CONDITION_OUTLINES)
    return any("sdk" in text or re.search(_CONDITION_OUTLINES[word], text) for word in conjunctions)


def may_name_version(text: str) -> bool:
    """Return false only if no debt in the comment `text` has a condition or a milestone."""
    return any(map(text.__contains__, "0123456789")) or "dk" in text or "DK" in text
