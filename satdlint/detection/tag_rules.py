"""Distinguishes a tag from a name, a placeholder and prose.

A word is a tag if it is marked by punctuation, by upper case or by starting a note, and the
surrounding sentence does not use it as a noun.
"""

import re

from satdlint.detection import tag_words as words
from satdlint.records import NamedTuple
from satdlint.syntax.base import Comment, LanguageSpec

_NON_ENGLISH_TAGS = ("TODO", "FIXME")
_SUFFIXED_TAGS = (*_NON_ENGLISH_TAGS, "XXX", "HACK", "BUG")
_CONTEXT_CHARACTERS = 80
_SUFFIX = r"""(?x)
    \d{1,3}(?!\w)                       # TODO1
    | [-_]?[A-Za-z0-9]{1,12}(?=:\s)     # todonow: and XXX-bob:
    | (?i:now|later|soon|asap)(?=\s)    # TODONOW check this
"""
_ADMISSION_PREFIX = r"\b(?:is|as|still|remains|\w+ly|(?:sort|kind) of) a$"
_ENUMERATION = r"(?:,| and| or| ?\|| ->) ?[A-Z_]{3,}\b"
_ENGLISH_SPELLING = r"[kw]|th|sh|tion|(?:ing|ies)\b"
_BUG_NON_TAG_SUFFIX = r"""(?x)
    [\s#-]*+\d                                      # BUG 4711 names a report, mostly a closed one.
    | \s(?i:fix|report|id\b|no\b|number|tracker)      # BUG FIX
    | :\s(?:Diagnostic\s|Suggestion\sincludes)      # An expectation in an Error Prone test.
"""


class Tag(NamedTuple):
    start: int
    end: int
    name: str
    is_in_sentence: bool
    """The tag is part of a sentence ("remove this HACK"), so it starts no item."""
    is_leading: bool
    """The tag starts a line or a sentence, or is punctuated as in `TODO:`."""


def parse_tag(match: re.Match[str], comment: Comment, is_custom: bool) -> Tag | None:
    """Return the tag that `match` is, if any. Its group `letter` is a letter that follows it."""
    text, (start, end) = match.string, match.span()
    name = " ".join(match[0].upper().split())
    tag = _TagCandidate(text, start, end, comment.language)
    if suffix := _parse_suffix(name, tag):
        tag = _TagCandidate(text, start, end + len(suffix), comment.language)
    elif match["letter"] or _is_part_of_name(name, tag):
        return None
    if not is_custom and (joined := name.replace(" ", "").replace("-", "")) != name:
        name, is_tag = joined, tag.starts_sentence
    elif name == "BUG" and not is_custom:
        is_tag = _is_bug(tag)
    elif name == "TODO":
        is_tag = _is_todo(tag, comment.is_documentation)
    else:
        is_tag = _is_marked(name, tag) and not _is_placeholder(name, tag)
    if not is_tag or _is_mention(tag):
        return None
    return Tag(start - tag.has_at_sign, end + len(suffix), name, tag.is_in_sentence, tag.is_leading)


class _TagCandidate:
    """A candidate tag and the text around it."""

    def __init__(self, text: str, start: int, end: int, language: LanguageSpec) -> None:
        self.language = language
        self.text = text[start:end]
        self.before = text[max(start - _CONTEXT_CHARACTERS, 0) : start]
        self.after = text[end : end + _CONTEXT_CHARACTERS]
        self.has_at_sign = self.before.endswith("@")
        # No-break and full-width spaces count as spaces.
        before, self.rest = (re.sub(r"[^\S\n]", " ", side) for side in (self.before, self.after))
        before = before.removesuffix("@")
        self.prefix = prefix = before.rstrip(" \n*-#!>[(/=+~")
        self.gap = gap = before[len(prefix) :]
        self.starts_comment = not prefix
        line_starts = ("\n", *language.comment_openers)
        self.starts_line = not prefix or any(map(gap.__contains__, line_starts))
        follows_full_stop = bool(gap) and prefix.endswith(tuple(".?!;"))
        self.starts_sentence = not prefix or follows_full_stop or gap.count("\n") > 1
        self.is_initial = self.starts_line or self.starts_sentence
        self.has_colon = self.rest.lstrip(" ").startswith((":", "\uff1a"))
        self.is_punctuated = self.has_at_sign or self.has_colon or self.rest.startswith("(")
        self.is_leading = self.is_initial or self.is_punctuated
        self.previous_words = [] if self.starts_sentence else prefix.lower().split()[:-5:-1]
        """Up to four preceding words of the same sentence, nearest first."""
        self.next_words = [word.strip(".,;:!") for word in self.rest.split()[:8]]
        self.previous_word = self.previous_words[0] if self.previous_words else ""
        self.next_word = self.next_words[0].lower() if self.next_words else ""

    def precedes_noun(self, nouns: frozenset[str]) -> bool:
        """Return whether one of `nouns` follows, except as a verb as in "list the causes"."""
        return self.next_word in nouns and words.DETERMINERS.isdisjoint(self.next_words[1:2])

    @property
    def is_in_sentence(self) -> bool:
        rest_of_line = self.rest.partition("\n")[0]
        is_trailing = not self.starts_line and not any(map(str.isalnum, rest_of_line))
        is_noun = self.previous_word in words.WORDS_BEFORE_NOUN and not self.starts_line
        is_noun = is_noun or self.previous_word in words.ARTICLES
        return not self.is_punctuated and not self.starts_sentence and (is_noun or is_trailing)


def _parse_suffix(name: str, tag: _TagCandidate) -> str:
    """Return the qualifier attached to the tag, as in `TODO1`, `todonow:` and `XXX-bob:`."""
    match = tag.is_initial and name in _SUFFIXED_TAGS and re.match(_SUFFIX, tag.after)
    suffix = match[0] if match else ""
    word = suffix.lstrip("-_").lower()
    if not word.strip("x") or word in words.MENTION_NOUNS:
        return ""
    if suffix[0].isdigit():
        # xxx1 is a placeholder, and todo1 a variable.
        is_marked = tag.text.isupper() and name != "XXX"
        return suffix if is_marked or tag.after.startswith(":", len(suffix)) else ""
    if suffix[0].isalpha():
        # TodoList and todoCount are identifiers, and "hackathon" is an ordinary word.
        if tag.text.isupper():
            is_note = suffix.islower() or (suffix.isupper() and name in _NON_ENGLISH_TAGS)
        else:
            is_note = name in _NON_ENGLISH_TAGS and (tag.text + suffix).islower() and word != "s"
        return suffix if is_note else ""
    # TODO-123 is a tag and a number, and BUG-kim a name.
    return "" if suffix[0] == "-" and (word.isdigit() or name == "BUG") else suffix


def _is_part_of_name(name: str, tag: _TagCandidate) -> bool:
    before, after, is_upper = tag.before, tag.after, tag.text.isupper()
    joined_before = before[-2:-1].isalnum() and before[-1:]
    joined_after = after[1:2].isalnum() and after[:1]
    if after.startswith("()") and not after.startswith("():"):
        is_note = after.startswith("() ") and tag.is_initial
        has_task = tag.next_word in words.TASK_WORDS
        return not (is_note and (is_upper or has_task or tag.starts_comment))
    if after.startswith((" = ", "::")) and not is_upper:
        return True
    if name == "XXX" and (
        before[-1:] in tuple(".-/\\:=<{%&#+?")
        or after[:1] in tuple(">}=%\\")
        or (joined_after in ("-", "/") and not after[1:].upper().startswith(_NON_ENGLISH_TAGS))
    ):
        is_signed = tag.is_initial and is_upper and bool(re.match(r"-[A-Za-z]*[a-wyz]\w* ", after))
        openers = (tag.language.comment_openers[0], "TODO/", "FIXME/")
        return not (is_signed or before.upper().endswith(openers))
    if after.startswith(":") and name != "HACK":
        return False
    if not is_upper and (joined_after == "-" or joined_before in ("-", "/")):
        return True
    return joined_after == "." or joined_before in (".", "#", "@", "\\")


def _is_mention(tag: _TagCandidate) -> bool:
    """As in "finds FIXME comments" and "one of TODO, DOING or DONE"."""
    has_noun = tag.precedes_noun(words.COMMENT_NOUNS - {"comment"})
    return not tag.is_leading and (has_noun or bool(re.match(_ENUMERATION, tag.rest)))


def _is_marked(name: str, tag: _TagCandidate) -> bool:
    if tag.text == tag.text.upper() or tag.has_at_sign or tag.has_colon:
        return True
    if tag.is_punctuated:
        return tag.is_initial or not tag.prefix[-1].isalpha() or "):" in tag.rest
    if name == "XXX" and tag.rest.startswith(")"):
        return False
    # Prose wraps anywhere, so only TODO and FIXME count at the start of a later line.
    is_non_english = name in _NON_ENGLISH_TAGS and tag.previous_word not in words.ARTICLES
    return tag.starts_comment or (is_non_english and tag.is_initial)


def _is_bug(tag: _TagCandidate) -> bool:
    is_note = tag.is_initial if tag.has_colon else tag.starts_sentence and tag.rest[:1].isascii()
    return is_note and not re.match(_BUG_NON_TAG_SUFFIX, tag.rest)


def _is_placeholder(name: str, tag: _TagCandidate) -> bool:
    """As in "the date pattern XXX", "module @xxx" and `HH:mm:ss XXX`."""
    if name != "XXX" or tag.starts_comment:
        return False
    if tag.has_at_sign and tag.text.islower() and not (tag.is_initial or tag.has_colon):
        return True
    previous_word = tag.prefix.lower().split()[-1]
    if previous_word.rstrip(".,") in words.WORDS_BEFORE_PLACEHOLDER:
        return not (tag.starts_line and tag.is_punctuated)
    is_time_format = previous_word.endswith((":ss", ":mm", ".sss", "xxx"))
    if is_time_format and not (tag.is_punctuated or tag.starts_line):
        return True
    is_subject = tag.next_word in words.WORDS_AFTER_PLACEHOLDER
    return not tag.is_leading and (is_subject or not tag.text.isupper())


def _is_todo(tag: _TagCandidate, is_documentation: bool) -> bool:
    """Unlike other tags, "todo" is also a noun in to-do applications, and Spanish for "all"."""
    if tag.has_at_sign:
        return True
    if _is_iberian_word(tag) or _is_noun(tag, is_documentation):
        return False
    if tag.text.isupper() or tag.is_punctuated:
        return _is_marked("TODO", tag)
    has_note_mark = tag.rest.removeprefix(" ").startswith((*"-?!]", *tag.language.comment_closers))
    starts_note = has_note_mark or tag.next_word in words.TASK_WORDS
    if not tag.is_initial:
        return starts_note and (tag.prefix.endswith(",") or tag.gap.endswith(("(", "[", "- ")))
    first = tag.next_words[0] if tag.next_words else ""
    # The next word cannot continue an English sentence.
    is_isolated = starts_note or not (first[:1].isascii() and first[:1].isalpha())
    if not tag.starts_sentence and "/" not in tag.gap:
        return _starts_later_note(tag, is_isolated or first[:1].isupper())
    if tag.text.istitle() and not starts_note:
        # "Todo" may be the subject of the sentence, which is usual in documentation.
        is_subject = not words.STATE_VERBS.isdisjoint(tag.next_words[: 1 + (first == "not")])
        if is_subject and "?" not in tag.rest:
            return False
        if is_documentation and first and first.isascii() and "):" not in tag.rest:
            return not words.TASK_WORDS.isdisjoint(tag.next_words[1:2])
    if is_isolated or not tag.precedes_noun(words.TODO_APP_NOUNS):
        return True
    # "todo id should be checked"
    return not words.TASK_WORDS.isdisjoint(tag.next_words[1:2]) or "not" in tag.next_words[1:3]


def _starts_later_note(tag: _TagCandidate, is_isolated: bool) -> bool:
    """Decide for a "todo" that starts a line in mid-sentence, where it may be wrapped prose."""
    if tag.prefix.rpartition("\n")[2].lstrip(" -*").lower().startswith("todo"):
        return True
    if tag.rest.startswith("."):
        return bool(re.match(r"\. [a-z]", tag.rest))
    if tag.next_word == "for":
        return tag.previous_word not in words.DETERMINERS | words.ADJECTIVES
    return is_isolated or tag.prefix.endswith(("?)", ".)"))


def _is_noun(tag: _TagCandidate, is_documentation: bool) -> bool:
    """As in "creates a new TODO item" and "sets the status to TODO"."""
    is_upper = tag.text.isupper()
    if tag.is_punctuated and (is_upper or tag.starts_line):
        return False
    previous_words = [word for word in tag.previous_words if word not in words.ADJECTIVES]
    head, verb = [*previous_words, "", ""][:2]
    # "Leave that as a TODO" admits debt, and "see the TODO above" refers to debt.
    is_admission = head == "a" and re.search(_ADMISSION_PREFIX, " ".join(tag.prefix.split()[-3:]))
    is_reference = verb == "see" or tag.next_word in ("above", "below", "here")
    if is_upper and (is_admission or is_reference or verb == "@param"):
        return False
    is_compound = tag.precedes_noun(words.MENTION_NOUNS) and tag.next_words[0].islower()
    if head.endswith("'s") and head not in words.TASK_WORDS and not is_upper:
        return True
    if tag.starts_line:
        if is_upper and (tag.next_word in words.TASK_WORDS or tag.rest.lstrip()[:1].isupper()):
            return False
        is_object = head in words.DETERMINERS | words.WORDS_BEFORE_VALUE
        return head in words.ARTICLES or (is_compound and is_object)
    has_task = tag.next_word in words.TASK_WORDS - {"if", "when"}
    if has_task or tag.starts_sentence or tag.gap.strip():
        return False
    is_modified = head in words.DETERMINERS and (is_documentation or head != tag.previous_word)
    return (
        is_compound or is_modified or tag.previous_word in words.ARTICLES | words.WORDS_BEFORE_VALUE
    )


def _is_iberian_word(tag: _TagCandidate) -> bool:
    if tag.is_punctuated:
        is_word = not (tag.text.isupper() or tag.starts_line or tag.prefix.endswith(","))
        return is_word and not words.IBERIAN_WORDS.isdisjoint(tag.previous_words)
    next_words = [word.lower() for word in tag.next_words]
    english_count = sum(word in words.ENGLISH_WORDS for word in next_words)
    if english_count > sum(word in words.IBERIAN_WORDS for word in next_words):
        return False
    if tag.text.isupper():
        # "TODO el texto" and "TODO EL TEXTO" stress the word. "TODO EL expressions" is a tag.
        if tag.next_word in ("el", "lo", "los"):
            return tag.next_words[0].islower() or "".join(tag.next_words).isupper()
        return tag.rest.startswith(".") and not words.IBERIAN_WORDS.isdisjoint(tag.previous_words)
    if not next_words or not next_words[0].isalpha():
        return False
    if next_words[0].endswith(("ar", "er", "ir")):
        # An infinitive names something to do, but "todo lugar tem" starts with a noun.
        return not words.IBERIAN_VERBS.isdisjoint(next_words[1:2])
    iberian_words = words.IBERIAN_WORDS.intersection(next_words)
    if next_words[0] in iberian_words or len(iberian_words) > 1:
        return True
    is_sentence = tag.text.istitle() and next_words[0].endswith(("o", "a"))
    is_iberian = is_sentence or bool(iberian_words)
    return is_iberian and not re.search(_ENGLISH_SPELLING, " ".join(next_words))
