"""Parses the owner that follows a tag, as in `TODO(kim)` or `TODO @kim`."""

import re

_AFTER_TAG = r"""(?x)
    [ ]?:?[ ]?
    (?: \( (?P<listed>[^()]{1,80}) \)          # TODO(kim), TODO (kim, PROJ-12)
      | @ (?P<mention>\w[\w./-]*+) (?![(@])    # TODO @kim, TODO: @acme/payments
        (?P<addressed>[ ]?[:,]|[ ]-)?
    )
"""
_NAME = r"""(?x)
      @[\w.-]+(?:/[\w.-]+)+                    # @acme/payments
    | [\w.+-]+@[\w-]+(?:\.[\w-]+)+             # kim@example.com
    | @?[^\W\d][\w.'-]*@?                      # kim, @kim, and Google's kim@
"""
_TICKET_OR_VERSION = r"""(?x)
      [A-Z][A-Z0-9_]+-\d+                                            # PROJ-12
    | [A-Z][a-z]+[A-Z]\w*-\d+                                        # WebShop-38
    | (?i: (?:v|gh|bug|issue|java|jdk|api|scala|kotlin|q) -? \d.* )  # v2, java17
"""
_NON_NAME_WORDS = (
    # Topics, which some teams write instead of a name.
    "api breaking bug cleanup compat design doc docs feature fix fixme future hack high important "
    "later low major maybe medium minor optimization optional perf performance refactor release "
    "remove security style temp test tests todo urgent "
    # Javadoc tags and annotations.
    "after author bean before code component deprecated ignore inject link nonnull nullable "
    "override param return returns see service since throws transactional value version"
)


def find_owner(text: str, tag: str | None) -> str | None:
    """Return the first name after `tag` in a debt's `text`, without its `@`."""
    if tag is None or ("(" not in text and "@" not in text):
        return None
    offset = text.upper().find(tag)
    match = re.compile(_AFTER_TAG).match(text, offset + len(tag)) if offset >= 0 else None
    if match is None:
        return None
    if match["listed"]:
        # A version condition is not a name: TODO(com.google.guava:guava>=33.0).
        listed = re.sub(r"(?:[\w.-]+:)?[\w.-]* ?(?:>=?|≥) ?v?\d[\w.+-]*", "", match["listed"])
        entries = re.split("[,;&]|:(?!//)", listed)
        return next(filter(None, map(_parse_name, entries)), None)
    name = match["mention"].rstrip(".-/")
    # An annotation to be added: TODO @Exported, TODO @NotThreadSafe.
    is_annotation = re.fullmatch(r"[A-Z][a-z]+(?:[A-Z][a-z]+)+|[A-Z]\w{3,}(?:ed|able|ing)", name)
    return None if is_annotation and not match["addressed"] else _parse_name(f"@{name}")


def _parse_name(entry: str) -> str | None:
    # A ticket or a date may accompany the name: TODO(kim #12).
    words = [word for word in entry.split() if re.fullmatch(_NAME, word)]
    words = [word for word in words if not re.fullmatch(_TICKET_OR_VERSION, word)]
    if not words or words[0].strip("@").lower() in _NON_NAME_WORDS.split():
        return None
    if words[0].startswith("@"):
        return words[0][1:]
    is_full_name = len(words) <= 3 and all(word.istitle() for word in words)
    has_version = re.search(r" \d+(?:\.\d+)*$", entry)
    if (len(words) > 1 and not is_full_name) or has_version or words[0] in ("see", "by", "until"):
        return None
    return " ".join(words).removesuffix("@")
