import math
import random

import pytest

from satdlint.detection.classifiers.forest import NgramCounter
from satdlint.training.fitting.ngram_idf import (
    Ngram,
    build_count_matrix,
    build_dictionary,
    select_top_phrases,
)


def test_build_dictionary_matches_ngweight(shared_directory):
    lines = (shared_directory / "reference/ngram-input.txt").read_text("utf-8").splitlines()
    _, *expected = (
        (shared_directory / "reference/ngram-expected.tsv").read_text("utf-8").splitlines()
    )
    dictionary = build_dictionary([line.split() for line in lines])
    assert sorted("\t".join(map(str, ngram[:4])) for ngram in dictionary) == sorted(expected)


def build_dictionary_naively(documents):
    occurrences = {}
    for document_index, document in enumerate(documents):
        padded = [None, *document, None]
        for start in range(len(document)):
            for end in range(start + 1, min(start + 10, len(document)) + 1):
                occurrence = (document_index, padded[start], padded[end + 1])
                occurrences.setdefault(tuple(document[start:end]), []).append(occurrence)
    for words, ngram_occurrences in occurrences.items():
        document_indexes, lefts, rights = map(set, zip(*ngram_occurrences, strict=True))
        if len(lefts) > 1 and len(rights) > 1:
            sdf = sum(all(d.count(w) >= words.count(w) for w in words) for d in documents)
            weight = math.log(len(documents) / sdf) * len(ngram_occurrences)
            yield " ".join(words), len(ngram_occurrences), len(document_indexes), sdf, weight


@pytest.mark.parametrize("seed", range(30))
def test_build_dictionary_matches_naive_implementation(seed):
    rng = random.Random(seed)
    documents = [rng.choices("abc", (12, 2, 1), k=rng.randrange(25)) for _ in range(seed)]
    assert sorted(build_dictionary(documents)) == sorted(build_dictionary_naively(documents))


def test_select_top_phrases_keeps_top_tenth_by_weight():
    dictionary = [Ngram(f"w{number}", 2, 2, 2, weight=number) for number in range(20)]
    assert select_top_phrases(dictionary) == ["w19", "w18"]


def test_build_count_matrix_has_row_per_document():
    matrix = build_count_matrix(NgramCounter(["a b", "a", "z"]), [["a", "b", "a"], []])
    assert matrix.toarray().tolist() == [[1, 2, 0], [0, 0, 0]]
