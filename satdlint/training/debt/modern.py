"""The experiments `modern` and `deep-modern`: evaluation on held-out projects."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
from sklearn.metrics import average_precision_score

from satdlint.detection.detector import DebtDetector
from satdlint.model_file import ModelFile, pack_model
from satdlint.syntax import get_language_name, is_source_file
from satdlint.syntax.base import Comment
from satdlint.syntax.document import Document
from satdlint.training.arrays import Mask
from satdlint.training.corpora.references import LabelReference, resolve_references
from satdlint.training.corpora.repositories import open_repository
from satdlint.training.debt.evaluation import open_detector
from satdlint.training.job import Cell, Table

JAVADOC_SAMPLE = "Javadoc"
"""The sample with a label for each Javadoc comment that any model flagged."""


def run_experiment(
    name: str,
    model: bytes,
    encoder: bytes | None,
    labels: Sequence[LabelReference],
    repos_directory: Path,
) -> list[Table]:
    stages = {
        "linear screen": (_disable_forest(model), None),
        "with the forest": (model, None),
        **({"with the encoder": (model, encoder)} if encoder else {}),
    }
    samples: dict[str, list[tuple[LabelReference, Comment]]] = defaultdict(list)
    for _, matches in resolve_references(
        [label for label in labels if label.sample != JAVADOC_SAMPLE], repos_directory
    ):
        for label, comment in matches:
            samples[label.sample].append((label, comment))
    threshold = open_detector(model).threshold
    rows: list[list[Cell]] = [
        [sample, stage, *_compute_metrics(open_detector(*models, 0), threshold, labelled)]
        for sample, labelled in samples.items()
        for stage, models in stages.items()
    ]
    detection = Table(
        name,
        "Untagged debt outside documentation, at the default threshold",
        ["sample", "stages", "debt", "recall", "precision", "unclear", "average precision"],
        rows,
        "The comments are model-labelled, and weighted by how many each stands for. `debt` counts "
        "the clear admissions labelled. `unclear` is the share of findings that could be read "
        "either way; they count neither as hits nor as false alarms.",
    )
    detectors = {stage: open_detector(*models) for stage, models in list(stages.items())[1:]}
    return [detection, _build_javadoc_table(f"{name}-javadoc", detectors, labels, repos_directory)]


def _disable_forest(model: bytes) -> bytes:
    file = ModelFile(model, "the debt model")
    return pack_model(file.kind, file.meta | {"forest_share": 0}, file.read_sections())


def _compute_metrics(
    detector: DebtDetector, threshold: float, labelled: Sequence[tuple[LabelReference, Comment]]
) -> list[Cell]:
    confidence = np.array(
        [
            max((span.confidence for span in detector.find_debt_spans([comment])), default=0)
            for _, comment in labelled
        ]
    )
    weight = np.array([label.weight for label, _ in labelled])
    is_none, is_unclear = (
        np.array([label.label == name for label, _ in labelled]) for name in ("none", "unclear")
    )
    is_debt, is_flagged = ~is_none & ~is_unclear, confidence >= threshold

    def compute_weighted_ratio(subset: Mask, population: Mask) -> float | None:
        return (
            float(weight[subset & population].sum() / weight[population].sum())
            if population.any()
            else None
        )

    average_precision = average_precision_score(
        is_debt, confidence, sample_weight=weight * ~is_unclear
    )
    ratios = (
        compute_weighted_ratio(is_flagged, is_debt),
        compute_weighted_ratio(is_debt, is_flagged & ~is_unclear),
        compute_weighted_ratio(is_unclear, is_flagged),
    )
    return [int(is_debt.sum()), *ratios, float(average_precision)]


def _find_flagged_javadoc(
    detector: DebtDetector, repos_directory: Path, name: str, commit: str
) -> tuple[int, list[tuple[str, int]]]:
    """Return the count of untagged Javadoc comments, and `(path, line)` of each flagged one."""
    repository = open_repository(repos_directory, name, [commit])
    paths = repository.list_paths(
        commit, "", lambda path: is_source_file(path) and get_language_name(path) == "java"
    )
    untagged_count, flagged = 0, []
    for path, content in repository.read_files(commit, paths):
        document = Document.from_bytes(path, content)
        for comment in () if document.is_generated else document.comments:
            if comment.is_documentation:
                spans = detector.find_debt_spans([comment])
                if not any(span.tag for span in spans):
                    untagged_count += 1
                    if spans:
                        flagged.append((path, document.source.get_position(comment.start)[0]))
    return untagged_count, flagged


def _build_javadoc_table(
    name: str,
    detectors: Mapping[str, DebtDetector],
    labels: Sequence[LabelReference],
    repos_directory: Path,
) -> Table:
    labels_by_location = {
        (reference.repo, reference.path, reference.line): reference.label
        for reference in labels
        if reference.sample == JAVADOC_SAMPLE
    }
    projects = sorted({(label.repo, label.commit) for label in labels if label.sample == "Java"})
    rows: list[list[Cell]] = []
    for stage, detector in detectors.items():
        total, flagged_labels = 0, []
        for repo, commit in projects:
            count, flagged = _find_flagged_javadoc(detector, repos_directory, repo, commit)
            total += count
            flagged_labels += [
                labels_by_location.get((repo, path, line), "none") for path, line in flagged
            ]
        false_positive_count, unclear_count = (
            flagged_labels.count("none"),
            flagged_labels.count("unclear"),
        )
        rows.append(
            [
                stage,
                total,
                len(flagged_labels),
                unclear_count,
                false_positive_count,
                2000 * false_positive_count / max(total, 1),
            ]
        )
    return Table(
        name,
        "Javadoc without a tag, in all files of the Java sample's projects",
        ["stages", "comments", "flagged", "unclear", "wrong", "wrong in 2,000"],
        rows,
        "A finding that has no label counts as wrong.",
    )
