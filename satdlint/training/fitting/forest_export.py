"""Serializes a scikit-learn forest into the format of `detection.classifiers.forest`."""

import math
from array import array
from collections.abc import Sequence
from itertools import accumulate, chain
from typing import Any

from satdlint.training.arrays import Sections

_LEAF = -1
# Traversing a shorter run is cheaper than indexing its nodes, most of which are never reached.
_MIN_INDEXED_RUN_LENGTH = 32


def build_forest_sections(
    forest: Any, classes: Sequence[str] | None = None, name: str = "forest"
) -> Sections:
    """Return model file sections for a `forest` fitted on non-negative integer counts.

    `classes` names the probability columns, and defaults to `forest.classes_`.
    """
    layout = _ForestLayout(forest.n_features_in_)
    roots = [layout.add_tree(estimator.tree_) for estimator in forest.estimators_]
    sections: Sections = {
        "classes": [str(label) for label in classes or forest.classes_],
        "roots": _pack_integers(roots),
        "features": _pack_integers(layout.features),
        "minimums": _pack_integers(layout.minimums),
        "jumps": _pack_integers(layout.jumps),
        "leaves": array("d", chain.from_iterable(layout.leaves)),
        "stops": array("B", layout.stops),
        "index_starts": _pack_integers([0, *accumulate(map(len, layout.index))]),
        "index": _pack_integers(list(chain.from_iterable(layout.index))),
    }
    return {f"{name}.{part}": values for part, values in sections.items()}


class _ForestLayout:
    def __init__(self, feature_count: int) -> None:
        self.features: list[int] = []
        self.minimums: list[int] = []
        self.jumps: list[int] = []
        self.stops: list[int] = []
        self.leaves: dict[tuple[float, ...], int] = {}
        self.index: list[list[int]] = [[] for _ in range(feature_count)]

    def add_tree(self, tree: Any) -> int:
        """Append the runs of `tree`, and return the index of its root."""
        root = len(self.jumps)
        absent, present = tree.children_left.tolist(), tree.children_right.tolist()
        features, thresholds = tree.feature.tolist(), tree.threshold.tolist()
        values = tree.value[:, 0].tolist()
        stack: list[tuple[int, int | None]] = [(0, None)]
        while stack:
            node, jumped_from = stack.pop()
            start = len(self.jumps)
            if jumped_from is not None:
                self.jumps[jumped_from] = start
            while absent[node] != _LEAF:
                if absent[present[node]] == _LEAF:
                    jump = self._intern_leaf(values[present[node]])
                else:
                    jump = 0
                    stack.append((present[node], len(self.jumps)))
                self._add_node(features[node], math.floor(thresholds[node]) + 1, jump)
                node = absent[node]
            self._index_run(range(start, len(self.jumps)))
            self._add_node(0, 0, self._intern_leaf(values[node]))
        return root

    def _add_node(self, feature: int, minimum: int, jump: int) -> None:
        self.features.append(feature)
        self.minimums.append(minimum)
        self.jumps.append(jump)
        self.stops.append(1)

    def _intern_leaf(self, probabilities: list[float]) -> int:
        return ~self.leaves.setdefault(tuple(probabilities), len(self.leaves))

    def _index_run(self, run: range) -> None:
        if len(run) >= _MIN_INDEXED_RUN_LENGTH:
            for node in run:
                self.stops[node] = 0
                self.index[self.features[node]].append(node)


def _pack_integers(values: list[int]) -> array[int]:
    """Return `values` as an array of the smallest signed type that fits."""
    max_magnitude = max(map(abs, values), default=0)
    return array("b" if max_magnitude < 2**7 else "h" if max_magnitude < 2**15 else "i", values)
