"""Keeps the encoder's scores between checks of changes, so that a push does not import NumPy."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache
lazy from typing import Any

from satdlint.pipeline.project import Project
lazy from satdlint.pipeline.cache import Cache

_CACHE_SIZE = 300
"""The number of sentences to keep. Every check that needs one reads them all."""


@contextmanager
def cache_encoder_scores(project: Project) -> Iterator[None]:
    """Open the cache when a sentence first reaches the encoder, and store new scores on exit."""
    models = project.models
    open_cache = cache(lambda: Cache(project, "scores", models.get_encoder_cache_key()))
    new_entries: dict[str, Sequence[Any]] = {}

    def get_or_compute_row(text: str, compute: Callable[[str], Sequence[Any]]) -> Sequence[Any]:
        row: Sequence[Any] | None = open_cache().entries.get(text)
        if row is None:
            row = new_entries[text] = compute(text)
        return row

    models.score_cache = get_or_compute_row
    try:
        yield
    finally:
        models.score_cache = None
    if new_entries:
        entries = open_cache().entries | new_entries
        open_cache().save_entries(dict(list(entries.items())[-_CACHE_SIZE:]))
