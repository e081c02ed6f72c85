"""Finds a project's untagged sentences and tagged findings, with the models' predictions."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cache, partial
from typing import NamedTuple

from satdlint.detection.classifiers.cascade import MODEL_KIND, CascadeClassifier
from satdlint.detection.classifiers.features import split_words
from satdlint.detection.detector import DebtDetector
from satdlint.detection.segments import CommentSegment
from satdlint.errors import SatdlintError
from satdlint.findings import Debt, FileError, SkippedFile
from satdlint.model_file import ModelFile
from satdlint.pipeline.check_tree import is_deleted, list_source_files
from satdlint.pipeline.executor import catch_file_error, map_batches
from satdlint.pipeline.model_loader import DEBT_MODEL_FILE, get_model_path, open_model
from satdlint.pipeline.project import Project
from satdlint.syntax.base import Comment

_MAX_SENTENCE_LENGTH = 1000
_CONTEXT_LENGTH = 150
"""Characters on each side of a sentence."""


class Sentence(NamedTuple):
    path: str
    line: int
    text: str
    is_documentation: bool
    context: str
    """The surrounding comment text. Empty if the sentence is the whole comment."""
    confidence: float
    predicted_label: str
    """The type of debt that a check reports, or `none`."""
    linear_score: float
    """Breaks ties between the many sentences whose confidence is 0."""
    is_tagged: bool = False
    impact: str = ""
    """That of the finding which the sentence is part of, if any."""
    impact_score: float = 0.0


class SentenceClassifier:
    def __init__(self, detector: DebtDetector, model: ModelFile) -> None:
        self._detector = detector
        self._linear_classifier = (
            CascadeClassifier(model).linear_classifier if model.kind == MODEL_KIND else None
        )

    def classify_sentences(
        self, path: str, comment: Comment, first_line: int
    ) -> Iterator[Sentence]:
        """Yield the sentences of `comment`, except tagged items, code and licence text."""
        is_documentation, body = comment.is_documentation, comment.body
        line, counted_offset = first_line, 0
        for segment, confidence, kind in self._detector.predict_segments(comment):
            line += body.count("\n", counted_offset, segment.start)
            counted_offset = segment.start
            if len(segment.text) <= _MAX_SENTENCE_LENGTH and (
                words := split_words(segment.masked_text)
            ):
                yield Sentence(
                    path,
                    line,
                    segment.text,
                    is_documentation,
                    _extract_context(body, segment),
                    confidence,
                    kind or "none",
                    self._compute_linear_score(words, is_documentation),
                )

    def _compute_linear_score(self, words: Sequence[str], is_documentation: bool) -> float:
        return (
            self._linear_classifier.score_words(words, is_documentation)
            if self._linear_classifier
            else -math.inf
        )


def _extract_context(body: str, segment: CommentSegment) -> str:
    start, end = max(segment.start - _CONTEXT_LENGTH, 0), segment.end + _CONTEXT_LENGTH
    words = body[start:end].split()
    if start:
        words[0] = "..."
    if end < len(body):
        words[-1] = "..."
    context = " ".join(words)
    return "" if context == segment.text else context


def find_sentences(
    project: Project, arguments: Sequence[str]
) -> tuple[list[Sentence], list[FileError]]:
    """Return the sentences in the files and directories `arguments`, and the file errors."""
    if project.models.detector is None:
        raise SatdlintError(": ".join(project.models.errors[-1]))
    paths, _, errors = list_source_files(project, arguments)
    sentences: list[Sentence] = []
    file_errors = [*project.models.errors, *errors]
    for result in map_batches(partial(_read_batch, project), paths):
        if isinstance(result, FileError):
            is_error = not (isinstance(result, SkippedFile) or is_deleted(project, result.path))
            file_errors += [result] if is_error else []
        else:
            sentences += result
    return sentences, file_errors


def _read_batch(project: Project, paths: Sequence[str]) -> Iterator[list[Sentence] | FileError]:
    model = get_model_path(DEBT_MODEL_FILE, project.settings.models)
    for path in paths:
        classifier = _get_classifier(project.analyzer.get_detector(path), model)
        yield catch_file_error(path, partial(_classify_file, project, classifier, path))


@cache
def _get_classifier(detector: DebtDetector, model_path: str) -> SentenceClassifier:
    """Return a classifier that is cached across the batches of a worker."""
    return SentenceClassifier(detector, open_model(model_path))


def _classify_file(project: Project, classifier: SentenceClassifier, path: str) -> list[Sentence]:
    document = project.read_document(path)
    if document.is_generated:
        return []
    debts = [debt for debt in project.analyzer.find_debts(document) if debt.source == "comment"]
    sentences = [
        Sentence(path, debt.line, debt.text, False, "", 1.0, "", math.inf, is_tagged=True)
        for debt in debts
        if debt.tag and not debt.is_suppressed and len(debt.text) <= _MAX_SENTENCE_LENGTH
    ]
    for comment in document.comments:
        first_line = document.source.get_position(comment.start)[0]
        sentences += classifier.classify_sentences(path, comment, first_line)
    debts_by_line: defaultdict[int, list[Debt]] = defaultdict(list)
    for debt in debts:
        for line in range(debt.line, debt.end_line + 1):
            debts_by_line[line].append(debt)
    return [_add_finding(sentence, debts_by_line[sentence.line]) for sentence in sentences]


def _add_finding(sentence: Sentence, debts: Sequence[Debt]) -> Sentence:
    """Give `sentence` the type and impact of the one of `debts` that contains it."""
    for debt in debts:
        if sentence.predicted_label != "none" and sentence.text in debt.text:
            return sentence._replace(
                predicted_label=debt.rule.removesuffix("-debt"),
                impact=debt.impact,
                impact_score=debt.impact_score,
            )
    return sentence
