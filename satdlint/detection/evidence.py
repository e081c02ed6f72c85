"""Selects the phrase of a flagged sentence that a finding quotes as its evidence.

A classifier also credits the function words around an admission, so its weighted phrases include
fragments such as "This is a". The evidence is built around the strongest content word instead.
"""

import re
from collections.abc import Sequence
from heapq import nlargest
from operator import attrgetter

from satdlint.detection.classifiers.base import WeightedPhrase
from satdlint.detection.quotations import QUOTATION_MASK

_MAX_TOKENS = 12
_MAX_EXTRA_TOKENS = 4
"""Bounds the tokens added to complete the last phrase, or to reach the start of the clause."""
_MAX_CONTEXT_CHARACTERS = 300
_MIN_CONTENT_WORDS = 2
_MIN_WEIGHT_FRACTION = 0.6
"""Phrases of the clause join the evidence until it has this fraction of the positive weight."""
# Punctuation, an HTML tag, or a quotation that is too long to be part of a message.
_CLAUSE_BREAK = (
    r"[,;:.!]++(?![^\s\0])|(?<=\?)\s|\s-++\s|(?<!\S)[(\[]|[)\]](?!\w)|\0{81,}+|</?\w++[^<>]*+>"
)


def _split_words(text: str) -> frozenset[str]:
    return frozenset(re.findall(r"[\w']+", text.lower().replace("\u2019", "'")))


# The evidence does not start with these words.
_FUNCTION_WORDS = _split_words(
    """a an the this that these those it its it's that's there's i we you they our their my is are
    and but or so because since as if when where which who while than then though although however
    of in on at by with from into note nb"""
)
# These words start the evidence if they precede it, but name no admission by themselves.
_AUXILIARY_WORDS = _split_words(
    """was were be been being am has have had do does did can could should would will may might
    must not no cannot to for until once after before really probably maybe very also just only
    now currently still need needs more some any all there too don't doesn't isn't aren't can't
    won't shouldn't wouldn't couldn't didn't i'm we're we'll we'd ideally eventually due"""
)
# The evidence does not end with these words.
_PREPOSITIONS = _split_words("for to of in on at by with from into as and or the a")
_INCOMPLETE_WORDS = _FUNCTION_WORDS | _AUXILIARY_WORDS


def select_evidence(text: str, phrases: Sequence[WeightedPhrase]) -> list[WeightedPhrase]:
    """Return the part of one clause of the masked `text` that has the strongest `phrases`.

    The list has one phrase, or none if no phrase has a positive weight.
    """
    ranked = nlargest(_MAX_TOKENS, (p for p in phrases if p.weight > 0), key=attrgetter("weight"))
    if not ranked:
        return []
    anchor = next((p for p in ranked if _is_informative(text[p.start : p.end])), ranked[0])
    tokens = _find_clause_tokens(text, anchor)

    def find_token_indexes(phrase: WeightedPhrase) -> list[int]:
        return [
            index
            for index, token in enumerate(tokens)
            if token.end() > phrase.start and token.start() < phrase.end
        ]

    indexes = find_token_indexes(anchor)
    missing_weight = _MIN_WEIGHT_FRACTION * sum(p.weight for p in ranked) - anchor.weight
    for phrase in ranked:
        if missing_weight > 0 and phrase is not anchor and (added := find_token_indexes(phrase)):
            joined = indexes + added
            if max(joined) - min(joined) < _MAX_TOKENS:
                indexes, missing_weight = joined, missing_weight - phrase.weight
    words = [token[0].lower().replace("\u2019", "'").strip(QUOTATION_MASK) for token in tokens]
    first, last = _complete_range(words, min(indexes), max(indexes))
    return [WeightedPhrase(tokens[first].start(), tokens[last].end(), anchor.weight)]


def _is_informative(text: str) -> bool:
    return not (_FUNCTION_WORDS | _PREPOSITIONS).issuperset(_split_words(text))


def _has_content_word(text: str) -> bool:
    return not _INCOMPLETE_WORDS.issuperset(_split_words(text))


def _find_clause_tokens(text: str, anchor: WeightedPhrase) -> list[re.Match[str]]:
    """Return the whitespace-separated tokens of the clause that contains `anchor`."""
    start = max(anchor.start - _MAX_CONTEXT_CHARACTERS, 0)
    end = anchor.end + _MAX_CONTEXT_CHARACTERS
    for separator in re.compile(_CLAUSE_BREAK).finditer(text, start, end):
        if separator.end() <= anchor.start:
            start = separator.end()
        elif separator.start() >= anchor.end and (
            # An introduction such as "For now," belongs to the next clause.
            separator[0] != "," or _has_content_word(text[start : separator.start()])
        ):
            end = separator.start()
            break
    return list(re.compile(r"\S+").finditer(text, start, end))


def _complete_range(words: Sequence[str], first: int, last: int) -> tuple[int, int]:
    """Extend and trim the inclusive range of `words`, so that it reads as a complete phrase.

    A quotation is an empty word.
    """
    is_content = [_has_content_word(word) for word in words]

    def is_too_short() -> bool:
        return sum(is_content[first : last + 1]) < _MIN_CONTENT_WORDS

    while last + 1 < len(words) and last - first + 1 < _MAX_TOKENS + _MAX_EXTRA_TOKENS:
        if is_content[last] and not is_content[last + 1] and not is_too_short():
            break
        last += 1
    while first > 0 and (words[first - 1] in _AUXILIARY_WORDS or is_too_short()):
        first -= 1
    if first < _MAX_EXTRA_TOKENS:
        first = 0
    while first < last and (not words[first] or words[first] in _FUNCTION_WORDS):
        first += 1
    while first < last and (not words[last] or words[last] in _PREPOSITIONS):
        last -= 1
    return first, last
