"""Converts a team's labelled comments into sentence-level examples."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from satdlint.detection.classifiers.features import (
    split_words,
)
from satdlint.detection.classifiers.label_overrides import normalize_sentence
from satdlint.detection.classifiers.linear import LinearClassifier
from satdlint.detection.segments import CommentSegment, split_segments
from satdlint.detection.tags import TagFinder
from satdlint.errors import SatdlintError
from satdlint.training.arrays import Floats, Integers, Mask
from satdlint.training.corpora.comments import LabelledComment, parse_corpus_comment

FOLD_COUNT = 5
"""Also the minimum number of rows per class, so that each fold has both classes."""
# An easy negative scores no higher than empty text, as two thirds of a project's comments do.
_MIN_EASY_NEGATIVE_RATIO = 0.4
# A short sheet from `satdlint label` can reach that ratio with its few random rows.
_MIN_EASY_NEGATIVE_COUNT = 8
_NEGATIVES_PER_DEBT = 30

_UNCLEAR_NOTE = "labelled unclear, and left out"
_TAGGED_NONE_NOTE = "labelled none, but a tag is always reported; `ignore` leaves out a whole type"
_NO_PROSE_NOTE = "labelled as debt, but only code, quotation or licence, which is never reported"
_CONFLICT_NOTE = "labelled the other way in an earlier row; the last label stands"


class TooFewRowsError(SatdlintError):
    pass


class AdaptationExamples(NamedTuple):
    """Deduplicated comments. The sentences of each comment are contiguous."""

    labels: Sequence[str]
    is_tagged: Mask
    """Tagged comments bypass the models, but show which debt types a team counts."""
    starts: Integers
    """The index of each comment's first sentence."""
    masked_texts: Sequence[str]
    """Each sentence's text, without tags."""
    is_documentation: Mask
    """One value per sentence."""
    negative_weight: int = 1
    """The sample weight of an untagged row labelled `none`."""

    @property
    def is_debt(self) -> Mask:
        return np.array([label != "none" for label in self.labels])

    @property
    def weights(self) -> Integers:
        return np.where(self.is_debt | self.is_tagged, 1, self.negative_weight)

    @property
    def comment_indexes(self) -> Integers:
        """The index of each sentence's comment."""
        return np.repeat(
            np.arange(len(self.starts)), np.diff([*self.starts, len(self.masked_texts)])
        )

    @property
    def folds(self) -> Integers:
        """Each comment's fold, stratified by label and by tag."""
        order = np.lexsort((self.is_debt, self.is_tagged))
        return np.argsort(order) % FOLD_COUNT

    def compute_comment_maxima(self, scores: Floats) -> Floats:
        """Return the maximum of the sentence `scores` of each comment."""
        return np.maximum.reduceat(scores, self.starts)


class _ParsedRow(NamedTuple):
    comment: LabelledComment
    is_tagged: bool
    sentences: list[str]
    is_documentation: bool


def build_examples(comments: Sequence[LabelledComment]) -> tuple[AdaptationExamples, list[str]]:
    """Return the examples, and a note for each category of row whose label is ignored."""
    finder = TagFinder()
    notes: Counter[str] = Counter()
    rows_by_key: dict[tuple[object, ...], _ParsedRow] = {}
    for comment in comments:
        row = _parse_row(comment, finder)
        key = (row.is_tagged, *map(normalize_sentence, row.sentences))
        if comment.label == "unclear":
            notes[_UNCLEAR_NOTE] += 1
            continue
        if row.is_tagged:
            notes[_TAGGED_NONE_NOTE] += not comment.is_debt
        elif not row.sentences:
            notes[_NO_PROSE_NOTE] += comment.is_debt
        elif key in rows_by_key:
            notes[_CONFLICT_NOTE] += rows_by_key[key].comment.is_debt != comment.is_debt
        if row.sentences:
            rows_by_key[key] = row
    rows = list(rows_by_key.values())
    _require_minimum_rows(rows)
    sizes = [len(row.sentences) for row in rows]
    examples = AdaptationExamples(
        [row.comment.label for row in rows],
        np.array([row.is_tagged for row in rows]),
        np.cumsum([0, *sizes[:-1]]),
        [sentence for row in rows for sentence in row.sentences],
        np.repeat([row.is_documentation for row in rows], sizes),
    )
    return examples, [f"{count:,} of the rows: {note}" for note, count in notes.items() if count]


def _parse_row(comment: LabelledComment, finder: TagFinder) -> _ParsedRow:
    source = parse_corpus_comment(comment.text)
    segments = split_segments(source, finder if finder.may_have_tag(source.text) else None)
    tagged = [_remove_tags(segment) for segment in segments if segment.tags]
    sentences = tagged or [
        segment.masked_text for segment in segments if not segment.exclusion_reason
    ]
    return _ParsedRow(
        comment, bool(tagged), list(filter(split_words, sentences)), source.is_documentation
    )


def _remove_tags(segment: CommentSegment) -> str:
    text = segment.masked_text
    for tag in reversed(segment.tags):
        text = text[: tag.start - segment.start] + text[tag.end - segment.start :]
    return text.lstrip(" :-")


def _require_minimum_rows(rows: Sequence[_ParsedRow]) -> None:
    debts = [row for row in rows if row.comment.is_debt]
    untagged_count = sum(not row.is_tagged for row in debts)
    negative_count = sum(not (row.comment.is_debt or row.is_tagged) for row in rows)
    if min(len(debts), negative_count) < FOLD_COUNT or not untagged_count:
        raise TooFewRowsError(
            f"too few rows to adapt to: {FOLD_COUNT} debt comments, not all tagged, and "
            f"{FOLD_COUNT} others are required; found {len(debts):,} "
            f"({untagged_count:,} without a tag) and {negative_count:,}; "
            "`satdlint label` selects comments to label"
        )


def compute_negative_weight(examples: AdaptationExamples, classifier: LinearClassifier) -> int:
    """Return the sample weight of negatives: above 1 if the sheet oversamples debt.

    A sheet of all known debt plus a few easy negatives would inflate the prior and cause false
    positives. A sheet from `satdlint label` needs no weighting, since its rows are selected before
    their labels are known.
    """
    scores = np.array(
        [classifier.score_words(split_words(text), False) for text in examples.masked_texts]
    )
    untagged = ~examples.is_tagged
    is_easy_negative = examples.compute_comment_maxima(scores)[
        untagged & ~examples.is_debt
    ] <= classifier.score_words([], False)
    if (
        is_easy_negative.mean() < _MIN_EASY_NEGATIVE_RATIO
        or is_easy_negative.sum() < _MIN_EASY_NEGATIVE_COUNT
    ):
        return 1
    debt_count = int((untagged & examples.is_debt).sum())
    return max(round(_NEGATIVES_PER_DEBT * debt_count / len(is_easy_negative)), 1)
