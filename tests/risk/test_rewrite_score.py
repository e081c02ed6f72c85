"""The order in which rewritten fixes are dropped."""

import pytest

from satdlint.risk.fix_rewrites import FixRewrite
from satdlint.risk.rewrite_score import RewriteFeatures, score_rewrite

REWRITE = FixRewrite(
    [7], 7, is_revert=False, is_deletion=False, lost_token_count=1, is_condition=False
)
WEAK = RewriteFeatures(
    REWRITE,
    fix_log_odds=2,
    file_count=3,
    added_line_count=20,
    removed_line_count=20,
    changes_test=False,
    nearby_fix_count=0,
    recent_fix_count=100,
    rank=0.5,
)


@pytest.mark.parametrize(
    "changes",
    [
        {"rewrite": REWRITE._replace(lost_token_count=2)},
        {"rewrite": REWRITE._replace(is_condition=True)},
        {"fix_log_odds": 2.5},
        {"file_count": 1},
        {"changes_test": True},
        {"nearby_fix_count": 2},
        {"recent_fix_count": 50},
        {"rank": 0.95},
    ],
    ids=str,
)
def test_score_rewrite_rises_with_each_signal(changes):
    assert score_rewrite(WEAK._replace(**changes)) > score_rewrite(WEAK)


@pytest.mark.parametrize(("fix_log_odds", "expected"), [(2, True), (0.5, False)])
def test_score_rewrite_always_passes_revert_only_of_certain_fix(fix_log_odds, expected):
    features = WEAK._replace(rewrite=REWRITE._replace(is_revert=True), fix_log_odds=fix_log_odds)
    assert (score_rewrite(features) >= 0) == expected


@pytest.mark.parametrize(("recent_fix_count", "expected"), [(29, True), (30, False)])
def test_score_rewrite_passes_weak_rewrite_only_if_fixes_are_rare(recent_fix_count, expected):
    assert (score_rewrite(WEAK._replace(recent_fix_count=recent_fix_count)) >= 0) == expected
