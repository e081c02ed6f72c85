"""Counts n-grams, and evaluates a random forest on the counts.

Such a tree is hundreds of nodes deep, and at nearly every node the n-gram is absent. So nodes are
stored in runs: a node whose feature's count is below its minimum leads to the next node, and
otherwise to its jump, which is a later node or, when negative, a leaf. A minimum of 0 ends a run.
In long runs only the nodes that test one of the comment's n-grams are visited, and an index from
features to nodes lists those.
"""

import sys
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property, lru_cache
from itertools import count, pairwise

from satdlint.model_file import ModelFile
from satdlint.records import NamedTuple

FeatureCounts = Mapping[int, int]

MAX_NGRAM_WORDS = 10
_PREFIX_ONLY = -1
_TRAVERSAL_CACHE_SIZE = 4


class NgramCounter:
    """A phrase is its words joined by spaces. Its feature number is its index in `phrases`."""

    def __init__(self, phrases: Sequence[str], prefixes: Sequence[str] | None = None) -> None:
        self.phrases = phrases
        self._prefixes = _find_prefixes(phrases) if prefixes is None else prefixes
        self._features = dict.fromkeys(self._prefixes, _PREFIX_ONLY)
        self._features.update(zip(phrases, count()))

    @classmethod
    def from_model(cls, model: ModelFile, name: str = "ngrams") -> NgramCounter:
        return cls(model.read_strings(f"{name}.phrases"), model.read_strings(f"{name}.prefixes"))

    def to_sections(self, name: str = "ngrams") -> dict[str, Sequence[str]]:
        """The prefixes are stored because computing them takes milliseconds."""
        return {f"{name}.phrases": self.phrases, f"{name}.prefixes": self._prefixes}

    def count_ngrams(self, words: Sequence[str]) -> dict[int, int]:
        """Return the occurrence count of each phrase, overlaps included, by feature number."""
        return Counter([feature for feature, _ in self.iter_occurrences(words)])

    def iter_occurrences(self, words: Sequence[str]) -> Iterator[tuple[int, range]]:
        """Yield the feature number and the indexes in `words` of each occurrence of a phrase."""
        for start, phrase in enumerate(words):
            end = start + 1
            while (feature := self._features.get(phrase)) is not None:
                if feature != _PREFIX_ONLY:
                    yield feature, range(start, end)
                if end == len(words) or end - start == MAX_NGRAM_WORDS:
                    break
                phrase = f"{phrase} {words[end]}"
                end += 1


def _find_prefixes(phrases: Sequence[str]) -> list[str]:
    """Return the word-wise prefixes of `phrases` that are not in `phrases`."""
    prefixes = set()
    for phrase in phrases:
        while phrase := phrase.rpartition(" ")[0]:
            prefixes.add(phrase)
    return sorted(prefixes.difference(phrases))


class _Traversal(NamedTuple):
    """The path of one input through each tree."""

    stop_mask: bytearray
    """1 for each node that cannot be skipped."""
    leaves: list[int]
    branches: list[dict[int, int]]
    """For each tree, the first node at which each feature caused a jump."""


class Forest:
    """Reads the sections that `training.fitting.forest_export` writes."""

    def __init__(self, model: ModelFile, name: str = "forest") -> None:
        self._translate_errors = model.translate_errors
        self.classes = model.read_strings(f"{name}.classes")
        self._roots = model.read_array(f"{name}.roots")
        self._features = model.read_array(f"{name}.features")
        self._minimums = model.read_array(f"{name}.minimums")
        self._jumps = model.read_array(f"{name}.jumps")
        self._leaves = model.read_array(f"{name}.leaves")
        self._base_stop_mask = model.read_array(f"{name}.stops")
        self._index_starts = model.read_array(f"{name}.index_starts")
        self._index = model.read_array(f"{name}.index")
        # A finding's contributions are requested soon after its probabilities.
        self._get_traversal = lru_cache(_TRAVERSAL_CACHE_SIZE)(self._traverse_trees)
        with self._translate_errors():
            if not (self.classes and self._roots):
                raise ValueError(f"{name} has no classes or no trees")

    def predict_probabilities(self, counts: FeatureCounts) -> list[float]:
        """Return the probability of each of `classes`."""
        with self._translate_errors():
            return self._sum_leaves(self._get_traversal(tuple(counts.items())).leaves)

    def compute_contributions(self, counts: FeatureCounts) -> dict[int, list[float]]:
        """Map each feature that caused a jump to the probabilities with it minus those without."""
        with self._translate_errors():
            stop_mask, leaves, tree_branches = self._get_traversal(tuple(counts.items()))
            changes: dict[int, tuple[list[int], list[int]]] = {}
            for (_, end), leaf, branches in zip(self._trees, leaves, tree_branches, strict=True):
                for feature, node in branches.items():
                    actual, ablated = changes.setdefault(feature, ([], []))
                    actual.append(leaf)
                    # Without `feature`, the path is the same up to `node`.
                    ablated.append(self._find_leaf(node + 1, end, stop_mask, counts, {}, feature))
            return {
                feature: [a - b for a, b in zip(*map(self._sum_leaves, pair), strict=True)]
                for feature, pair in changes.items()
            }

    def _traverse_trees(self, count_items: tuple[tuple[int, int], ...]) -> _Traversal:
        counts = dict(count_items)
        stop_mask = self._build_stop_mask(counts)
        tree_branches: list[dict[int, int]] = [{} for _ in self._trees]
        leaves = [
            self._find_leaf(root, end, stop_mask, counts, branches)
            for (root, end), branches in zip(self._trees, tree_branches, strict=True)
        ]
        return _Traversal(stop_mask, leaves, tree_branches)

    @cached_property
    def _trees(self) -> list[tuple[int, int]]:
        """The start and the exclusive end of each tree's nodes."""
        roots = self._roots.tolist()
        if roots != sorted(roots) or roots[0] < 0:
            raise ValueError("root indexes are negative or not ascending")
        return list(pairwise([*roots, len(self._jumps)]))

    def _build_stop_mask(self, counts: FeatureCounts) -> bytearray:
        stop_mask = bytearray(self._base_stop_mask)
        starts, index = self._index_starts, self._index
        nodes = index[:0]
        for feature in counts:
            nodes += index[starts[feature] : starts[feature + 1]]
        # NumPy halves the time of a prediction, which does not justify importing it.
        if numpy := sys.modules.get("numpy"):
            numpy.asarray(stop_mask)[numpy.asarray(nodes)] = 1
        else:
            for node in nodes:
                stop_mask[node] = 1
        return stop_mask

    def _find_leaf(
        self,
        node: int,
        end: int,
        stop_mask: bytearray,
        counts: FeatureCounts,
        branches: dict[int, int],
        ignored_feature: int = -1,
    ) -> int:
        """Return the leaf reached from `node`. Add each feature's first jump to `branches`."""
        features, minimums, jumps = self._features, self._minimums, self._jumps
        while node < end:
            if not stop_mask[node]:
                node = stop_mask.index(1, node, end)
            feature, minimum = features[node], minimums[node]
            if minimum:
                if feature not in counts or counts[feature] < minimum or feature == ignored_feature:
                    node += 1
                    continue
                branches.setdefault(feature, node)
            if (jump := jumps[node]) < 0:
                return ~int(jump)
            node = jump if jump > node else end
        raise ValueError(f"path reaches node {node}, outside its tree")

    def _sum_leaves(self, leaves: list[int]) -> list[float]:
        """Return what `leaves` add to the probability of each class."""
        width, values = len(self.classes), self._leaves
        probabilities = [
            sum([values[leaf * width + column] for leaf in leaves]) / len(self._roots)
            for column in range(width)
        ]
        if not all(0 <= probability <= 1 for probability in probabilities):
            raise ValueError(f"probabilities {probabilities} are outside [0, 1]")
        return probabilities
