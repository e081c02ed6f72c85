"""Ranks files against a fixed sample of their own repository."""

import math
import zlib
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cache
from itertools import islice

from satdlint.config import Settings
from satdlint.git.files import list_committed_files
from satdlint.git.history import FileHistory, History
from satdlint.git.repository import Repository
from satdlint.risk.model import THESIS_THRESHOLD, RiskModel, TextMetrics
from satdlint.risk.warnings import RiskAssessment, is_main_code

_MIN_SAMPLE_SIZE = 5
SAMPLE_SIZE = 200

# Odd, and with well-mixed bits: a bare CRC would sort similar paths close together.
_HASH_MULTIPLIER = 0x9E3779B1


class RiskRanker:
    """Uses the sample of `commit`, and its `history` if the clone has one.

    `checked` maps this run's paths to their metrics. `measure_sample` takes blob ids by path,
    and returns metrics by path.
    """

    def __init__(
        self,
        model: RiskModel,
        settings: Settings,
        repo: Repository | None,
        commit: str | None,
        history: History | None,
        checked: Mapping[str, TextMetrics],
        measure_sample: Callable[[Mapping[str, str]], Mapping[str, TextMetrics]],
    ) -> None:
        self._model = model
        self.history = history if model.uses_history else None
        self.lacks_history = model.uses_history and self.history is None

        blobs = list_committed_files(repo, commit) if repo and commit else {}
        self.committed_paths = blobs.keys()
        # `is_main_code` is slow in a large tree, so filtering stops when more files could
        # change neither the sample nor the maximum number of warnings.
        top_percent = settings.risk_top
        max_count = SAMPLE_SIZE + int(min(len(blobs), len(checked) * 100 / (top_percent or 100)))
        is_main = cache(is_main_code)
        committed = list(islice(filter(is_main, sort_by_path_hash(blobs)), max_count))
        checked_main = list(filter(is_main, checked))
        self.main_file_count = max(len(committed), len(checked_main))
        # Outside Git, or if most of the code is uncommitted, the checked files are the sample.
        if repo and 2 * len(committed) >= len(checked_main):
            sample = measure_sample({path: blobs[path] for path in sorted(committed[:SAMPLE_SIZE])})
        else:
            sample = {path: checked[path] for path in sort_by_path_hash(checked_main)[:SAMPLE_SIZE]}
        self._population_label = "this repository" if repo else "these files"
        if len(sample) < _MIN_SAMPLE_SIZE and model.reference_scores:
            self._population_label, self.history = "typical Java files", None
            self._scores = model.reference_scores
        else:
            self._scores = sorted(
                model.score_file(metrics, self._get_file_history(path))
                for path, metrics in sample.items()
            )

    @property
    def cache_key(self) -> object:
        """The inputs of a rank, other than the model and the file's path and metrics."""
        return self.history.cache_key if self.history else None, self._scores

    def _get_file_history(self, path: str | None) -> FileHistory | None:
        if self.history is None:
            return None
        return FileHistory() if path is None else self.history.get_file_history(path)

    def assess_file(self, committed_path: str | None, metrics: TextMetrics) -> RiskAssessment:
        """`committed_path` is None for an added file, whose name may have another's history."""
        model, history = self._model, self._get_file_history(committed_path)
        return RiskAssessment(
            round(compute_percentile_rank(model.score_file(metrics, history), self._scores), 6),
            self._population_label,
            metrics.line_count,
            history,
            model.compute_thesis_probability(metrics) > THESIS_THRESHOLD
            if model.filter_only
            else None,
        )


def sort_by_path_hash(paths: Iterable[str]) -> list[str]:
    """The sample is a prefix, so adding or deleting a file replaces at most one member."""
    return sorted(sorted(paths), key=_hash_path)


def compute_percentile_rank(score: float, sorted_sample_scores: Sequence[float]) -> float:
    """Approximate the fraction of the sample below `score`; strictly increasing in `score`.

    A member of the sample gets its midrank, so 10 of 200 rank at 0.95 or more.
    Scores are in log-odds: beyond the sample, each unit closes part of the gap to 0 or 1.
    """
    sample = sorted_sample_scores
    if not sample:
        return 0.5 + math.atan(score) / math.pi

    def get_member_rank(member: float) -> float:
        return (bisect_left(sample, member) + bisect_right(sample, member)) / (2 * len(sample))

    if score <= sample[0]:
        return get_member_rank(sample[0]) / (1 + sample[0] - score)
    if score >= sample[-1]:
        return 1 - (1 - get_member_rank(sample[-1])) / (1 + score - sample[-1])
    index = bisect_right(sample, score)
    below, above = sample[index - 1], sample[index]
    low, high = get_member_rank(below), get_member_rank(above)
    return low + (high - low) * (score - below) / (above - below)


def _hash_path(path: str) -> int:
    return zlib.crc32(path.encode("utf-8", "surrogatepass")) * _HASH_MULTIPLIER & 0xFFFFFFFF
