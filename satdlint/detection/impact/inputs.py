"""The input of the impact model, and its encoding as tokens."""

import re
from collections.abc import Sequence
from functools import lru_cache
from itertools import chain, islice

from satdlint.detection.classifiers.features import extract_features, split_words
from satdlint.detection.classifiers.wordpiece import WordPieceTokenizer
from satdlint.records import NamedTuple

SOURCES = ("comment", "tag", "test", "stub")
"""An untagged comment, a tagged one, a disabled test and a stub."""
CODE_SOURCES = SOURCES[2:]
FIELD_TOKEN_LIMITS = (96, 40, 20, 40)
"""For `text`, `comments`, `names` and `code`."""
FIELD_COUNT = len(FIELD_TOKEN_LIMITS)
CONTEXT_COUNT = 2 * len(SOURCES)
MAX_TEXT_CHARACTERS = 1000
PLAIN_TEST_FEATURE = "context:plain test"
"""A disabled test with neither a reason nor a comment."""

_WORD_CACHE_SIZE = 2**15
_MAX_TOKENS_PER_WORD = 3
_IDENTIFIER_VALUE = 0.1
_BRACKETS = r"(?:\s?\([^()]{0,60}\)|\s?\[[^\[\]]{0,60}\])?"
_TAG = rf"(?i:to-? ?do|fix-? ?me|xxx++|hack)\b{_BRACKETS}"
_TICKET = (
    r"[(\[]?(?:(?i:see|cf\.?):? )?"
    r"(?:https?://\S+|\b[A-Z][A-Z0-9]++-\d++|(?:\b[\w.-]{1,40}+/[\w.-]{1,40}+)?#\d++|\bb/\d++)[)\]]?:?"
)
_CAMEL_CASE_WORD = r"[A-Z]++(?![a-z])|[A-Z]?[a-z]++"


class ImpactInput(NamedTuple):
    """The last three fields are empty for debt in a comment."""

    source: str
    """One of `SOURCES`."""
    is_test_file: bool
    text: str
    """The admission, or the reason that code gives."""
    comments: str = ""
    names: str = ""
    """The enclosing symbol and the last components of the path."""
    code: str = ""

    @property
    def context_index(self) -> int:
        return 2 * SOURCES.index(self.source) + self.is_test_file


def build_comment_input(text: str, tag: str | None, is_test_file: bool) -> ImpactInput:
    """A custom `tag` is replaced, so that it is hidden like the others. BUG states a fact."""
    if tag and tag != "BUG" and text.upper().startswith(tag) and strip_leading_markers(tag):
        text = f"TODO{text[len(tag) :]}"
    return ImpactInput("tag" if tag else "comment", is_test_file, text)


def strip_leading_markers(text: str) -> str:
    """Remove tags and tickets, as in `TODO(kim): SHOP-7`, from the start of `text`."""
    marker = f"{_TAG}|{_TICKET}" if _may_have_ticket(text) else _TAG
    return re.sub(rf"^(?:\W*?(?:{marker})[\s:,.!-]*+)++", "", text)


def _may_have_ticket(text: str) -> bool:
    return "://" in text or bool(re.search(r"[-#/]\d", text))


def strip_tags_and_tickets(text: str) -> str:
    """Neither says what the debt is, so neither may decide its impact or its type.

    A tag stays if it is the only word.
    """
    text = text[:MAX_TEXT_CHARACTERS]
    text = re.sub(_TICKET, " ", text) if _may_have_ticket(text) else text
    stripped = strip_leading_markers(text)
    has_words = any(map(str.isalnum, stripped))
    return re.sub(r"\b(?:FIXME|XXX)\b", "TODO", stripped if has_words else text)


class InputEncoder:
    def __init__(self, vocabulary: Sequence[str]) -> None:
        self._tokenizer = WordPieceTokenizer(vocabulary)
        self._encode_word = lru_cache(_WORD_CACHE_SIZE)(self._tokenize_word)

    def encode_fields(self, item: ImpactInput) -> list[list[int]]:
        """Return the token ids of each field of `item`, cut at `FIELD_TOKEN_LIMITS`."""
        prose = rf"{_CAMEL_CASE_WORD}|[^\W_]++|[^\w\s]"
        words = (
            re.findall(prose, strip_tags_and_tickets(item.text)),
            re.findall(prose, strip_tags_and_tickets(item.comments)),
            re.findall(_CAMEL_CASE_WORD, item.names),
            re.findall(rf"{_CAMEL_CASE_WORD}|[@{{}}]", item.code),
        )
        return [
            list(islice(chain.from_iterable(map(self._encode_word, field)), limit))
            for field, limit in zip(words, FIELD_TOKEN_LIMITS, strict=True)
        ]

    def _tokenize_word(self, word: str) -> list[int]:
        token_ids = [*each for each in self._tokenizer.tokenize_words(word)]
        return token_ids[:_MAX_TOKENS_PER_WORD]


def extract_linear_features(item: ImpactInput) -> dict[str, float]:
    """Map the features of the linear term to their values. Those of the prose have unit length."""
    words = split_words(strip_tags_and_tickets(item.text))
    prose = extract_features(words)
    identifiers = set()
    if item.source in CODE_SOURCES:
        comments = split_words(strip_tags_and_tickets(item.comments))
        prose |= extract_features(comments[: FIELD_TOKEN_LIMITS[1]])
        prose.update(f"{item.source}:{word}" for word in words)
        identifiers = {
            f"{prefix}:{word.lower()}"
            for prefix, code in (("name", item.names), ("code", item.code))
            for word in re.findall(_CAMEL_CASE_WORD, code)
        }
    context = [f"context:{item.context_index}", f"length:{item.source}:{len(words).bit_length()}"]
    if item.source == "test" and not (words or item.comments):
        context.append(PLAIN_TEST_FEATURE)
    return (
        dict.fromkeys(prose, (len(prose) + 4) ** -0.5)
        | dict.fromkeys(identifiers, _IDENTIFIER_VALUE)
        | dict.fromkeys(context, 1.0)
    )
