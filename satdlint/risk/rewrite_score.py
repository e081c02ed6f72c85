"""Scores a rewritten fix, so that the weakest candidates get no warning."""

from collections.abc import Sequence
from math import inf, log, log1p, sumprod

from satdlint.records import NamedTuple
from satdlint.risk.fix_rewrites import FixRewrite

RECENT_COMMIT_COUNT = 500
BUG_WEIGHTS = (0.092, 0.033, 0.098, 0.059, -0.15)
"""The weights of `compute_bug_signals`, set on ApacheJIT. `risk-commits` refits them."""

_MIN_RECENT_FIXES = 30
_CERTAIN_FIX_LOG_ODDS = 1.25
_MAX_FOCUSED_ADDED_LINES = 3
_HIGH_RANK = 0.9


class RewriteFeatures(NamedTuple):
    """File and line counts cover the main code of the whole change."""

    rewrite: FixRewrite
    fix_log_odds: float
    file_count: int
    added_line_count: int
    removed_line_count: int
    changes_test: bool
    nearby_fix_count: int
    recent_fix_count: int
    """The fixes among the repository's last `RECENT_COMMIT_COUNT` commits."""
    rank: float


def compute_bug_signals(features: RewriteFeatures) -> tuple[float, ...]:
    """Return the predictors of a new bug in the change. The last is the intercept's."""
    counts = features.added_line_count, features.nearby_fix_count
    return features.changes_test, *map(log1p, counts), features.rank > _HIGH_RANK, 1


def score_rewrite(features: RewriteFeatures, bug_weights: Sequence[float] = BUG_WEIGHTS) -> float:
    """A warning needs 0. The constants here were set on labelled warnings and warning rates."""
    rewrite = features.rewrite
    is_focused = (
        rewrite.lost_token_count > 0
        and features.removed_line_count == len(rewrite.old_indexes)
        and features.added_line_count <= _MAX_FOCUSED_ADDED_LINES
    )
    if features.recent_fix_count < _MIN_RECENT_FIXES or (
        features.fix_log_odds > _CERTAIN_FIX_LOG_ODDS and (rewrite.is_revert or is_focused)
    ):
        return inf
    # A refactoring keeps the fix's tokens, spans many files and leaves the tests alone.
    behavior_change = (
        (1.2 * log1p(rewrite.lost_token_count) if rewrite.lost_token_count else -3)
        + 0.6 * rewrite.is_condition
        + 0.7 * min(max(features.fix_log_odds, 0), 2.5)
        + 0.7 * features.changes_test
        - 0.5 * log(features.file_count)
    )
    # Frequent fixes cause more candidates, so they raise the threshold.
    threshold = 4.85 + 1.5 * log(features.recent_fix_count / 100)
    return behavior_change + 25 * sumprod(bug_weights, compute_bug_signals(features)) - threshold
