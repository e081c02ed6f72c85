"""Converts labelled comments into the segments and feature matrix used for fitting."""

import re
import zlib
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_matrix
from sklearn.feature_extraction import DictVectorizer

from satdlint.detection.classifiers.features import (
    compute_length_scale,
    extract_features,
    split_words,
)
from satdlint.detection.debt_span import DEBT_KINDS
from satdlint.detection.segments import split_segments
from satdlint.detection.tags import TagFinder
from satdlint.training.arrays import Floats, Integers, Mask
from satdlint.training.corpora.comments import LabelledComment, parse_corpus_comment
from satdlint.training.corpora.references import (
    LINE_LABEL_PREFIX,
    SYNTHETIC_PROJECT,
    UNLABELLED_PROJECT,
)

_DIGIT = re.compile("[0-9]")


class TrainingRows(NamedTuple):
    """One row per candidate segment. Labels apply to whole comments."""

    comments: Sequence[LabelledComment]
    comment_indexes: Integers
    """Each row's index in `comments`."""
    is_tagged: Mask
    is_documentation: Mask
    masked_texts: Sequence[str]
    words: Sequence[str]
    """Each row's words, joined by spaces."""
    features: NDArray[np.object_]
    matrix: csr_matrix

    def broadcast_comment_values(self, values: Iterable[Any]) -> NDArray[Any]:
        """Expand `values`, one per comment, to one per row."""
        return np.array(list(values))[self.comment_indexes]

    @property
    def is_debt(self) -> Mask:
        return self.broadcast_comment_values(comment.is_debt for comment in self.comments)

    @property
    def is_unclear(self) -> Mask:
        return self.broadcast_comment_values(
            comment.label == "unclear" for comment in self.comments
        )

    @property
    def kind_indexes(self) -> Integers:
        """Each row's index in `DEBT_KINDS`, or -1 if its label has no type."""
        indexes = {kind: index for index, kind in enumerate(DEBT_KINDS)}
        return self.broadcast_comment_values(
            indexes.get(comment.label, -1) for comment in self.comments
        )

    def select_projects(self, *prefixes: str) -> Mask:
        return self.broadcast_comment_values(
            each.project.startswith(prefixes) for each in self.comments
        )

    @property
    def is_from_corpus(self) -> Mask:
        """The rows labelled per comment; all False unless other rows are labelled per line.

        Corpora labelled per comment have many false negatives, so they get a separate bias term.
        """
        from_corpus = ~self.select_projects(
            LINE_LABEL_PREFIX, SYNTHETIC_PROJECT, UNLABELLED_PROJECT
        )
        return (
            from_corpus
            if self.select_projects(LINE_LABEL_PREFIX).any()
            else np.zeros_like(from_corpus)
        )

    @property
    def is_from_untyped_corpus(self) -> Mask:
        """The `is_from_corpus` rows of projects with untyped debt, which miss the most debt."""
        untyped = {comment.project for comment in self.comments if comment.label == "debt"}
        in_untyped: Mask = self.broadcast_comment_values(
            c.project in untyped for c in self.comments
        )
        return self.is_from_corpus & in_untyped

    def sample_comments(self, interval: int) -> Mask:
        """Return a deterministic mask of the rows of about one in `interval` comments."""
        texts = (comment.text.encode("utf-8", "replace") for comment in self.comments)
        return self.broadcast_comment_values(zlib.crc32(text) % interval == 0 for text in texts)

    @property
    def is_in_tagged_comment(self) -> Mask:
        return np.isin(self.comment_indexes, self.comment_indexes[self.is_tagged])

    def select_top_row_per_comment(self, row_mask: Mask, scores: Floats) -> Mask:
        """Return a mask of each comment's highest-scoring row within `row_mask`."""
        candidates = np.flatnonzero(row_mask)
        ranked = candidates[np.argsort(-scores[candidates], kind="stable")]
        best = np.zeros(len(row_mask), dtype=bool)
        best[ranked[np.unique(self.comment_indexes[ranked], return_index=True)[1]]] = True
        return best


def deduplicate_comments(comments: Iterable[LabelledComment]) -> list[LabelledComment]:
    """Return `comments` without duplicate texts within a project, keeping the first label."""
    unique: dict[tuple[str, str], LabelledComment] = {}
    for comment in comments:
        unique.setdefault((comment.project, comment.text), comment)
    return list(unique.values())


def build_feature_matrix(texts: Sequence[str]) -> tuple[csr_matrix, list[str]]:
    """Return the linear models' feature matrix for `texts`, and its column names."""
    if not texts:
        return csr_matrix((0, 0)), []
    vectorizer = DictVectorizer()
    rows = (
        dict.fromkeys(extract_features(words), compute_length_scale(len(words)))
        for words in map(split_words, texts)
    )
    return vectorizer.fit_transform(rows), vectorizer.feature_names_


def build_rows(comments: Sequence[LabelledComment]) -> TrainingRows:
    """Segment and vectorize `comments`, dropping features that occur in only one row."""
    finder = TagFinder()
    comment_indexes, tagged, documentation, masked_texts, texts = [], [], [], [], []
    for index, comment in enumerate(comments):
        source = parse_corpus_comment(comment.text)
        for segment in split_segments(source, finder if finder.may_have_tag(source.text) else None):
            words = split_words(segment.masked_text)
            if segment.exclusion_reason or not (words or segment.tags):
                continue
            comment_indexes.append(index)
            tagged.append(bool(segment.tags))
            documentation.append(source.is_documentation)
            masked_texts.append(segment.masked_text)
            texts.append(" ".join(words))
    matrix, features = build_feature_matrix(masked_texts)
    names = np.array(features, dtype=object)
    kept_columns = np.flatnonzero(matrix.getnnz(axis=0) >= 2)
    # Numbers are dates and ticket ids, which identify a project and do not indicate debt.
    kept_columns = kept_columns[[not _DIGIT.search(name) for name in names[kept_columns]]]
    return TrainingRows(
        comments,
        np.array(comment_indexes, dtype=np.int64),
        np.array(tagged, dtype=bool),
        np.array(documentation, dtype=bool),
        masked_texts,
        texts,
        names[kept_columns],
        matrix[:, kept_columns].sorted_indices(),
    )
