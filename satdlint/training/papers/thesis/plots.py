"""The thesis's figures: the distribution of each metric over an experiment's predictions."""

import io
from collections.abc import Mapping, Sequence

import matplotlib
from matplotlib.figure import Figure

from satdlint.training.job import Plot
from satdlint.training.papers.thesis.study import TrialOutcome

_METRIC_NAMES = ("Accuracy", "Recall", "Precision", "F1", "AUC")
_FILTER_COLOR, _BASELINE_COLOR = "#8fbbe8", "#d5d5d5"


def draw_box_plots(
    figure_number: str, title: str, groups: Mapping[str, Sequence[TrialOutcome]]
) -> Plot:
    """Return a figure with one panel per metric, and one box per item of `groups`."""
    figure = Figure(figsize=(12, 0.9 + 0.36 * len(groups)), layout="constrained")
    panels = figure.subplots(1, len(_METRIC_NAMES), sharey=True)
    for index, (panel, metric_name) in enumerate(zip(panels, _METRIC_NAMES, strict=True)):
        for position, outcomes in enumerate(groups.values()):
            values = [(*outcome.scores, outcome.auc)[index] for outcome in outcomes]
            panel.boxplot(
                [value for value in values if value is not None],
                positions=[-position],
                widths=0.6,
                orientation="horizontal",
                manage_ticks=False,
                patch_artist=True,
                boxprops={"facecolor": _FILTER_COLOR if outcomes[0].filter else _BASELINE_COLOR},
                medianprops={"color": "black", "linewidth": 1.6},
                flierprops={"markersize": 3},
            )
        panel.set(title=metric_name, xlim=(-0.03, 1.03), xticks=(0, 0.5, 1))
        panel.grid(axis="x", alpha=0.3)
    panels[0].set_yticks(range(0, -len(groups), -1), list(groups))
    stream = io.StringIO()
    # A fixed salt and no date make the output deterministic.
    with matplotlib.rc_context({"svg.hashsalt": figure_number}):
        figure.savefig(stream, format="svg", metadata={"Date": None})
    return Plot(f"figure-{figure_number}", f"Figure {figure_number}: {title}", stream.getvalue())
