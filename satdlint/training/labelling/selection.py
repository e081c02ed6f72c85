"""Selects the sentences whose labels would be most informative (active learning)."""

import zlib
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice

from satdlint.detection.classifiers.features import split_words
from satdlint.training.labelling.sentences import Sentence

_MAX_SENTENCES_PER_FILE = 5


def select_sentences(
    sentences: Sequence[Sentence], count: int, labelled: Iterable[str]
) -> list[Sentence]:
    """Return up to `count` sentences, ordered so that every prefix is a balanced sample.

    One in four is a tagged finding, to correct its impact: in turn the highest-scoring one, since
    errors there reach the plan, and a random one.
    """
    seen = set(map(_get_deduplication_key, labelled)) | {""}
    candidates = []
    for sentence in sentences:
        if (key := _get_deduplication_key(sentence.text)) not in seen:
            seen.add(key)
            candidates.append(sentence)
    candidates.sort(key=_get_shuffle_key)
    untagged = _select_untagged([each for each in candidates if not each.is_tagged], count)
    tagged = [sentence for sentence in candidates if sentence.is_tagged]
    highest = sorted(tagged, key=lambda sentence: -sentence.impact_score)
    tagged = list(dict.fromkeys(chain(*zip(highest, tagged, strict=True))))
    return _interleave_groups(((untagged, 3), (tagged, 1)), count)


def _select_untagged(candidates: Sequence[Sentence], count: int) -> list[Sentence]:
    """Four in ten are flagged, and reveal false positives. Three are closest below the threshold
    and two have the highest linear scores, and reveal false negatives. One is drawn from the
    remainder, to find debt that the models miss entirely.
    """
    flagged = [sentence for sentence in candidates if sentence.predicted_label != "none"]
    unflagged = [sentence for sentence in candidates if sentence.predicted_label == "none"]
    unflagged.sort(key=lambda sentence: (-sentence.confidence, -sentence.linear_score))
    near_threshold = unflagged[: count // 2]
    rest = sorted(unflagged[count // 2 :], key=lambda sentence: -sentence.linear_score)
    top_linear, others = rest[: count // 2], rest[count // 2 :]
    groups = (
        (flagged, 4),
        (sorted(near_threshold, key=_get_shuffle_key), 3),
        (sorted(top_linear, key=_get_shuffle_key), 2),
        (sorted(others, key=lambda other: (other.is_documentation, _get_shuffle_key(other))), 1),
    )
    return _interleave_groups(groups, count)


def _interleave_groups(
    groups: Iterable[tuple[Sequence[Sentence], int]], count: int
) -> list[Sentence]:
    """Each of `groups` has a quota, which is its relative share of every prefix."""
    schedule = [
        ((index + 0.5) / quota, sentence)
        for group, quota in groups
        for index, sentence in enumerate(islice(_defer_excess_per_file(group), count))
    ]
    return [sentence for _, sentence in sorted(schedule)[:count]]


def _get_deduplication_key(text: str) -> str:
    """Return `text` without letter case, punctuation and numbers."""
    return " ".join(word for word in split_words(text) if not word.isdigit())


def _get_shuffle_key(sentence: Sentence) -> int:
    return zlib.crc32(sentence.text.encode(errors="replace"))


def _defer_excess_per_file(sentences: Sequence[Sentence]) -> Iterator[Sentence]:
    """Move sentences past `_MAX_SENTENCES_PER_FILE` to the end; a file's comments are similar."""
    counts: Counter[str] = Counter()
    leading: list[Sentence] = []
    deferred: list[Sentence] = []
    for sentence in sentences:
        counts[sentence.path] += 1
        (leading if counts[sentence.path] <= _MAX_SENTENCES_PER_FILE else deferred).append(sentence)
    return chain(leading, deferred)
