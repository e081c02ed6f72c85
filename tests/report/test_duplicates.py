import pytest

from satdlint.conditions.milestones import find_milestone
from satdlint.detection.owners import find_owner
from satdlint.findings import Debt
from satdlint.report.priority import find_first_duplicate_indexes


def get_group_indexes(*texts):
    """Each text stands in a file of its own."""
    debts = [
        Debt("design-debt", f"F{n}.java", 1, 1, 1, 9, None, "", text, 1, (), "", "TODO")._replace(
            owner=find_owner(text, "TODO"), milestone=find_milestone(text)
        )
        for n, text in enumerate(texts)
    ]
    return find_first_duplicate_indexes(debts)


def test_find_duplicates_groups_equivalent_texts():
    variants = ["todo add undo.", "TODO(kim): undo", "TODO: we should add undo support here"]
    assert get_group_indexes("TODO: Add undo", *variants) == [0] * 4


def test_find_duplicates_separates_text_that_admits_more():
    longer = "TODO add undo and fix the crash that loses the cart"
    assert get_group_indexes("TODO add undo", "TODO add undo", longer) == [0, 0, 2]


def test_find_duplicates_groups_spellings_of_one_milestone():
    assert get_group_indexes("TODO: make private in 4.0", "TODO: make private in 4.0.0") == [0, 0]


@pytest.mark.parametrize(
    "texts",
    [
        ["TODO: add undo", "TODO: remove undo"],
        ["TODO: cache the result", "TODO: do not cache the result"],
        ["TODO: convert rows to lines", "TODO: convert lines to rows"],
        ["TODO: rework step 1", "TODO: rework step 2"],
        ["TODO: make private in 4.0", "TODO: make private in 5.0"],
        ["TODO: handle errors", "TODO: handle errors of the parser"],
        ["TODO", "TODO"],
        ["TODO: fix this", "TODO: fix this"],
    ],
)
def test_find_duplicates_separates_different_texts(texts):
    assert get_group_indexes(*texts) == [0, 1]
