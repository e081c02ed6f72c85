import random
from itertools import pairwise

import pytest

from satdlint.risk.ranker import SAMPLE_SIZE, compute_percentile_rank, sort_by_path_hash

PATHS = [f"module{number % 10}/src/File{number}.java" for number in range(5000)]


def select_sample(paths):
    return sorted(sort_by_path_hash(paths)[:SAMPLE_SIZE])


def test_sample_has_fixed_size():
    sample = select_sample(PATHS)
    assert len(sample) == SAMPLE_SIZE


def test_sample_ignores_input_order():
    assert select_sample(reversed(PATHS)) == select_sample(PATHS)


def test_sample_replaces_one_member_when_file_is_deleted():
    sample = select_sample(PATHS)
    assert len(set(sample) - set(select_sample(p for p in PATHS if p != sample[0]))) == 1


def test_sample_covers_all_directories():
    assert len({path.partition("/")[0] for path in select_sample(PATHS)}) == 10


def test_sample_of_small_repository_has_all_paths():
    assert select_sample(["b", "a\udcff"]) == ["a\udcff", "b"]


@pytest.mark.parametrize("sample", [[], [1.0], [1.0, 1.0, 1.0], [-2.0, 0.0, 0.0, 3.5]])
def test_percentile_rank_increases_strictly_between_0_and_1(sample):
    ranks = [compute_percentile_rank(step / 4, sample) for step in range(-400, 400)]
    assert all(low < high for low, high in pairwise([0, *ranks, 1]))


def test_percentile_rank_puts_5_percent_of_sample_above_95():
    rng = random.Random(0)
    sample = sorted(rng.gauss(0, 2) for _ in range(SAMPLE_SIZE))
    assert (
        sum(compute_percentile_rank(score, sample) >= 0.95 for score in sample) == SAMPLE_SIZE // 20
    )
