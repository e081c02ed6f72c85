"""`train --recipe paper` for faults: a risk model with only the thesis's filter."""

from collections.abc import Collection, Iterator, Sequence

from satdlint.model_file import pack_model
from satdlint.progress import show_progress
from satdlint.risk.bayes import MODEL_KIND, extract_filter_tokens
from satdlint.training.corpora.versions import LabelledVersion
from satdlint.training.fitting.naive_bayes import (
    count_tokens,
    export_filter,
    fit_weights,
    require_both_classes,
)
from satdlint.training.job import Job


def fit_model(versions: Sequence[LabelledVersion], job: Job) -> bytes:
    """Return the model file of a filter fitted on every labelled file of `versions`."""
    require_both_classes(
        bug_count for version in versions for bug_count in version.bug_counts.values()
    )
    vocabulary, counts = count_tokens(_tokenize_files(versions, job))
    weights = fit_weights(counts, job.bayes)
    meta, sections = export_filter(vocabulary, weights, job.token_class, job.bayes)
    meta["trained_on"] = [version.name for version in versions]
    return pack_model(MODEL_KIND, meta, sections)


def _tokenize_files(
    versions: Sequence[LabelledVersion], job: Job
) -> Iterator[tuple[Collection[str], bool]]:
    with show_progress(
        "Counting tokens", sum(len(version.bug_counts) for version in versions)
    ) as advance:
        for version in versions:
            for file in version.read_files():
                yield (
                    extract_filter_tokens(file.text, job.token_class, job.bayes),
                    file.bug_count > 0,
                )
                advance()
