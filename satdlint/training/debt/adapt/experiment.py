"""The experiment `adapt`: simulated teams with different definitions of debt."""

import zlib
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from satdlint.detection.debt_span import DEBT_KINDS
from satdlint.model_file import ModelFile
from satdlint.syntax import get_language
from satdlint.syntax.base import Comment
from satdlint.syntax.comment_styles import format_block_comment
from satdlint.training.arrays import Floats, Mask
from satdlint.training.corpora.comments import LabelledComment
from satdlint.training.corpora.references import LabelReference, resolve_references
from satdlint.training.debt.adapt.comparison import MODES
from satdlint.training.debt.adapt.examples import TooFewRowsError
from satdlint.training.debt.adapt.recipe import adapt_models
from satdlint.training.debt.evaluation import open_detector
from satdlint.training.job import Cell, Job, Table
from satdlint.training.labelling.selection import select_sentences
from satdlint.training.labelling.sentences import Sentence, SentenceClassifier
from satdlint.training.metrics import compute_binary_scores
from satdlint.training.steps import run_steps

SAMPLES = ("Java", "Kotlin")
"""Adaptation was tuned on the remaining sample, `tuning`."""
_SPLIT_COUNT = 3


class SimulatedTeam(NamedTuple):
    name: str
    debt_labels: Sequence[str]
    """The labels that this team counts as debt."""
    row_count: int = 200

    def map_label(self, label: str) -> str:
        if label in self.debt_labels:
            return "debt"
        return (
            "unclear" if label == "unclear" and set(DEBT_KINDS) <= set(self.debt_labels) else "none"
        )


TEAMS = (
    SimulatedTeam("defects and missing features", ("defect", "requirement")),
    SimulatedTeam("design only", ("design",)),
    SimulatedTeam("all but tests", ("design", "requirement", "defect", "documentation")),
    SimulatedTeam("unclear comments too", (*DEBT_KINDS, "unclear")),
    SimulatedTeam("as satdlint", DEBT_KINDS),
    SimulatedTeam("as satdlint", DEBT_KINDS, row_count=58),
)


class _Candidate(NamedTuple):
    """A labelled comment, and its prediction before adaptation."""

    reference: LabelReference
    sentence: Sentence
    text: str
    language_name: str
    """Not a `LanguageSpec`, whose callbacks cannot be pickled for `run_steps`."""

    @property
    def comment(self) -> Comment:
        return Comment(0, self.text, get_language(self.language_name))


def run_experiment(
    debt: bytes,
    deep: bytes,
    labels: Sequence[LabelReference],
    job: Job,
    teams: Sequence[SimulatedTeam] = TEAMS,
) -> list[Table]:
    classifier = SentenceClassifier(open_detector(debt, deep), ModelFile(debt, "the debt model"))
    candidates = list(_iter_candidates(classifier, labels, job.repos_directory))
    comments = [candidate.comment for candidate in candidates]
    original_predictions = _predict_comments(debt, deep, comments)
    halves = [half for split in range(_SPLIT_COUNT) for half in _split_by_file(candidates, split)]
    calls = [(debt, deep, candidates, team, half) for team in teams for half in halves]
    results = iter(run_steps("Adapting", _predict_after_adaptation, calls, job))
    weights = np.array([candidate.reference.weight for candidate in candidates])
    rows: list[list[Cell]] = []
    for team in teams:
        team_labels = np.array(
            [team.map_label(candidate.reference.label) for candidate in candidates]
        )
        is_debt, sample_weights = team_labels == "debt", weights * (team_labels != "unclear")
        adapted_predictions = [next(results) for _ in halves]
        for index, mode in enumerate(MODES):
            old_scores, new_scores = [], []
            for half, predictions in zip(halves, adapted_predictions, strict=True):
                scored = is_debt[~half], sample_weights[~half]
                old_scores.append(_compute_metrics(original_predictions[index][~half], *scored))
                new_scores.append(
                    _compute_metrics(predictions[index], *scored) if predictions else old_scores[-1]
                )
            gains = np.subtract(new_scores, old_scores)[:, -1]
            metrics = [
                *np.mean(old_scores, axis=0),
                *np.mean(new_scores, axis=0),
                gains.mean(),
                gains.min(),
            ]
            rows.append(
                [
                    team.name,
                    team.row_count,
                    mode,
                    *map(float, metrics),
                    adapted_predictions.count(None),
                ]
            )
    names = ("precision", "recall", "F1")
    metric_columns = [f"{name}_{phase}" for phase in ("before", "after") for name in names]
    return [
        Table(
            "adapt",
            "Untagged debt on a team's other comments",
            ["what counts", "labels", "check", *metric_columns, "gain", "least_gain", "refused"],
            rows,
            f"Means of {len(halves)} trials. Each labels what `satdlint label` chooses in half of "
            "the files, and is scored on the other half. A refusal gains nothing.",
        )
    ]


def _iter_candidates(
    classifier: SentenceClassifier, labels: Sequence[LabelReference], repos_directory: Path
) -> Iterator[_Candidate]:
    """Yield each labelled comment, represented by its highest-confidence sentence."""
    for _, matches in resolve_references(labels, repos_directory):
        for reference, comment in matches:
            path = f"{reference.repo}/{reference.path}"
            if sentences := list(classifier.classify_sentences(path, comment, reference.line)):
                best = max(sentences, key=lambda each: (each.confidence, each.linear_score))
                yield _Candidate(
                    reference, best._replace(text=comment.body), comment.text, comment.language.name
                )


def _split_by_file(candidates: Sequence[_Candidate], split: int) -> tuple[Mask, Mask]:
    half = np.array(
        [
            zlib.crc32(candidate_row.sentence.path.encode()) >> split & 1
            for candidate_row in candidates
        ],
        bool,
    )
    return half, ~half


def _predict_after_adaptation(
    debt: bytes, deep: bytes, candidates: Sequence[_Candidate], team: SimulatedTeam, half: Mask
) -> list[Mask] | None:
    """Adapt on `half` and predict the other comments. Return None if adaptation is rejected."""
    labels = {
        candidate_row.sentence: candidate_row.reference.label
        for candidate_row, is_selected in zip(candidates, half, strict=True)
        if is_selected
    }
    sheet = [
        LabelledComment(
            team.name, team.map_label(labels[sentence]), format_block_comment(sentence.text, False)
        )
        for sentence in select_sentences(list(labels), team.row_count, ())
    ]
    try:
        adapted = adapt_models(
            sheet, ModelFile(debt, "the debt model"), ModelFile(deep, "the encoder")
        )
    except TooFewRowsError:
        return None
    test_comments = [
        candidate.comment
        for candidate, is_selected in zip(candidates, half, strict=True)
        if not is_selected
    ]
    return (
        None
        if adapted.rejection_reason
        else _predict_comments(adapted.debt_model, adapted.deep_model, test_comments)
    )


def _predict_comments(debt: bytes, deep: bytes, comments: Sequence[Comment]) -> list[Mask]:
    """Return a mask of the flagged `comments` for each of `MODES`."""
    detectors = open_detector(debt, deep), open_detector(debt)
    return [
        np.array([bool(detector.find_debt_spans([comment])) for comment in comments])
        for detector in detectors
    ]


def _compute_metrics(is_flagged: Mask, is_debt: Mask, weights: Floats) -> Sequence[float]:
    scores = compute_binary_scores(is_debt, is_flagged, weights)
    return scores.precision, scores.recall, scores.f1
