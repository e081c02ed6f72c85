"""Adds a linear term to the network's outputs, and turns the sums into an `Assessment`."""

import re
import sys
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from functools import cache, cached_property, lru_cache
from itertools import accumulate, count
from math import fsum, isfinite, log
from operator import add, mul
from zlib import crc32

from satdlint.detection.classifiers.cascade import compute_sigmoid, select_best_kind
from satdlint.detection.debt_span import DEBT_KINDS
from satdlint.detection.impact.inputs import (
    CODE_SOURCES,
    MAX_TEXT_CHARACTERS,
    ImpactInput,
    InputEncoder,
    extract_linear_features,
    strip_leading_markers,
    strip_tags_and_tickets,
)
from satdlint.detection.impact.network import ConvolutionalNetwork, NumpyNetwork
from satdlint.findings import IMPACTS, MIN_GATE_CONFIDENCE
from satdlint.model_file import ModelFile
from satdlint.records import NamedTuple
lazy from satdlint.detection.classifiers.label_overrides import (
    load_label_overrides,
    normalize_sentence,
)

MODEL_KIND = "impact"
HIGH_OUTPUT, ACTIONABLE_OUTPUT, DEBT_OUTPUT = range(3)
"""The log odds of `high`, of `high` or `medium`, and of not being meant to stay."""
KIND_OUTPUTS = slice(3, 3 + len(DEBT_KINDS))
OUTPUT_COUNT = KIND_OUTPUTS.stop
KINDS_CHECKSUM_KEY = "kinds_checksum"
"""In `meta`: identifies the debt model's type weights that this model was refitted from."""
IMPACT_KEYS = frozendict(
    min_high_probability="min_high_probability",
    min_actionable_probability="min_actionable_probability",
    high_weight="high_weight",
    actionable_weight="actionable_weight",
    min_code_confidence="min_code_confidence",
    explained_test_gate_log_odds="explained_test_gate_log_odds",
    asserting_test_gate_log_odds="asserting_test_gate_log_odds",
    plain_test_gate_log_odds="plain_test_gate_log_odds",
    placeholder_gate_log_odds="placeholder_gate_log_odds",
    throw_gate_log_odds="throw_gate_log_odds",
)
"""Maps each metadata key of the model file to a field of `ImpactConfig`."""

_ASSESSMENT_CACHE_SIZE = 2**14
"""Above the limit on one file's findings, since each is assessed for its type and its impact."""
_MIN_NUMPY_CALLS = 100
"""From this many inputs on, importing NumPy saves more time than it costs."""
_SCORE_MARGIN = 0.001
_FEATURE_BLOCK = r"(?s).{0,1000}[^\n]*+\n"
_MAX_CLAUSES = 8
_MAX_EXPLAINED_WORDS = 60
_GATE_LOG_ODDS = log(MIN_GATE_CONFIDENCE / (1 - MIN_GATE_CONFIDENCE))
_ASSERTION = "(?i)assert|expect|verify|should|check"
_CONNECTIVES = "so that|so|but|because|otherwise|which"
_CLAUSE_BREAK = (
    r"(?<!\be\.g)(?<!\bi\.e)(?<!\betc)(?<!\bvs)[.!?;:]++(?:\s|\Z)|\s[-\u2013\u2014]++\s"
    rf"|,\s(?:and\s)?(?:{_CONNECTIVES}|and|or|as|since|thus|hence|then|though|although)\s"
    r"|,\s(?=(?:it|this|that|we|they|the|see|[a-z]{3,}ing)\s)"
    r"|(?<!fails)(?<!work)(?<!broken)\sbecause\s(?!of\s)|\s(?:otherwise|but)\s"
)


class ImpactConfig(NamedTuple):
    min_high_probability: float
    min_actionable_probability: float
    high_weight: float
    """Times the probability of `high`, this is added to that of being actionable, so that debt
    which may be `high` is seldom `low`."""
    actionable_weight: float
    """The weight of its log odds in `Assessment.priority`, where that of `high` is 1."""
    min_code_confidence: float
    """A disabled test or a stub with less confidence is meant to stay."""
    explained_test_gate_log_odds: float
    """The `DEBT_OUTPUT` from which a disabled test with a reason or a comment fails a gate."""
    asserting_test_gate_log_odds: float
    """The same for a test with neither, and with an assertion in `ImpactInput.code`."""
    plain_test_gate_log_odds: float
    """The same for any other disabled test."""
    placeholder_gate_log_odds: float
    """The same for `TODO()` and `???`."""
    throw_gate_log_odds: float
    """The same for any other stub."""

    def get_gate_log_odds(self, item: ImpactInput) -> float:
        if item.source == "stub":
            is_placeholder = item.code.startswith(("TODO", "???"))
            return self.placeholder_gate_log_odds if is_placeholder else self.throw_gate_log_odds
        if item.text or item.comments:
            return self.explained_test_gate_log_odds
        if re.search(_ASSERTION, item.code):
            return self.asserting_test_gate_log_odds
        return self.plain_test_gate_log_odds


class Assessment(NamedTuple):
    impact: str
    """One of `IMPACTS`."""
    kind: str
    priority: float
    """From 0 to 1. Orders debt of one impact."""
    high_probability: float
    actionable_probability: float
    confidence: float
    """That a disabled test or a stub is debt, and not meant to stay."""

    @property
    def score(self) -> float:
        """From 0 to 1: a third of that range for each impact."""
        return round((IMPACTS[::-1].index(self.impact) + self.priority) / len(IMPACTS), 4)


def compute_kinds_checksum(debt_model: ModelFile) -> int:
    section = "kinds.weights"
    return crc32(debt_model.read_bytes(section)) if section in debt_model else 0


def get_override_key(text: str) -> str:
    """Return the key under which `--adapt` stores the impact that a team gave to `text`."""
    return normalize_sentence(strip_tags_and_tickets(text))


class FeatureIndex:
    """Maps each line of `text` to its number, from 1.

    A dictionary of all features takes longer to build than a commit takes to use it. So sorted
    lines are cut into blocks, and each block gets its dictionary on first use.
    """

    def __init__(self, text: str, is_sorted: bool) -> None:
        self._blocks = re.findall(_FEATURE_BLOCK, text) if text and is_sorted else [text]
        self._boundaries = [block.partition("\n")[0] for block in self._blocks[1:]]
        self._first_rows = list(accumulate((b.count("\n") for b in self._blocks), initial=1))
        self.row_count = self._first_rows[-1]
        self._get_block_rows = cache(self._index_block)

    def __iter__(self) -> Iterator[str]:
        return (feature for block in self._blocks for feature in block.split("\n")[:-1])

    def find_row(self, feature: str) -> int | None:
        return self._get_block_rows(bisect_right(self._boundaries, feature)).get(feature)

    def _index_block(self, index: int) -> dict[str, int]:
        features = self._blocks[index].split("\n")[:-1]
        return dict(zip(features, count(self._first_rows[index])))


class ImpactModel:
    """`debt_model` is a custom one. If it was taught types of its own, those take precedence."""

    def __init__(self, model: ModelFile, debt_model: ModelFile | None = None) -> None:
        self.file = model
        self.decides_kinds = not debt_model or (
            compute_kinds_checksum(debt_model) == model.meta.get(KINDS_CHECKSUM_KEY)
        )
        self.config = model.read_config(MODEL_KIND, ImpactConfig, IMPACT_KEYS)
        self._is_adapted = "taught.sentences" in model
        self.overrides = load_label_overrides(model) if self._is_adapted else {}
        self._call_count = 0
        self.assess_input = lru_cache(_ASSESSMENT_CACHE_SIZE)(self._assess_input)

    @cached_property
    def linear_table(self) -> tuple[FeatureIndex, Sequence[float]]:
        """The features, and a flat array of rows of outputs; row 0 is the biases."""
        weights = self.file.read_array("linear.weights")
        text = str(self.file.read_bytes("linear.features"), "utf-8", "surrogatepass")
        # Fitting sorts the features, and adapting appends to them.
        index = FeatureIndex(text, is_sorted=not self._is_adapted)
        if index.row_count * OUTPUT_COUNT != len(weights):
            raise ValueError(f"{len(weights)} linear weights for {index.row_count} rows")
        return index, weights

    @cached_property
    def _encoder(self) -> InputEncoder:
        return InputEncoder(self.file.read_strings("vocabulary"))

    @cached_property
    def _network(self) -> ConvolutionalNetwork:
        return ConvolutionalNetwork(self.file)

    @cached_property
    def _numpy_network(self) -> NumpyNetwork:
        return NumpyNetwork(self.file)

    def compute_linear_logits(self, item: ImpactInput) -> list[float]:
        index, weights = self.linear_table
        features = extract_linear_features(item).items()
        terms = [(row, value) for name, value in features if (row := index.find_row(name))]
        rows = [weights[row * OUTPUT_COUNT : (row + 1) * OUTPUT_COUNT] for row, _ in terms]
        values = [value for _, value in terms]
        # `fsum` is exact, so the order of the features cannot change the result.
        columns = zip(weights[:OUTPUT_COUNT], *rows, strict=True)
        return [bias + fsum(map(mul, column, values, strict=True)) for bias, *column in columns]

    def compute_logits(self, item: ImpactInput) -> list[float]:
        with self.file.translate_errors():
            self._call_count += 1
            uses_numpy = "numpy" in sys.modules or self._call_count > _MIN_NUMPY_CALLS
            runner = self._numpy_network if uses_numpy else self._network
            terms = runner.compute_logits(item.context_index, self._encoder.encode_fields(item))
            logits = list(map(add, self.compute_linear_logits(item), terms, strict=True))
            if not isfinite(sum(logits)):
                raise ValueError("non-finite output")
        return logits

    def interpret_logits(self, logits: Sequence[float]) -> Assessment:
        config = self.config
        high, actionable, confidence = map(compute_sigmoid, logits[: KIND_OUTPUTS.start])
        if high >= config.min_high_probability:
            impact = "high"
        elif actionable + config.high_weight * high >= config.min_actionable_probability:
            impact = "medium"
        else:
            impact = "low"
        log_odds = logits[HIGH_OUTPUT] + config.actionable_weight * logits[ACTIONABLE_OUTPUT]
        # The margin keeps the rounded scores of two impacts apart.
        priority = _SCORE_MARGIN + (1 - 2 * _SCORE_MARGIN) * compute_sigmoid(log_odds / 2)
        kind = select_best_kind(logits[KIND_OUTPUTS])
        return Assessment(impact, kind, priority, high, actionable, round(confidence, 4))

    def get_override(self, item: ImpactInput) -> list[str]:
        """Return the impact, the type, both or neither, that a team gave to the text of `item`."""
        if not self.overrides:
            return []
        # A sheet has one sentence in a row, and an untagged finding can have several.
        sentences = re.split(r"[.!?]\s", item.text) if item.source == "comment" else []
        keys = filter(None, map(get_override_key, [item.text, *sentences]))
        return next(filter(None, map(self.overrides.get, keys)), "").split()

    def _assess_input(self, item: ImpactInput) -> Assessment:
        logits = self.compute_logits(item)
        if item.source in CODE_SOURCES and logits[DEBT_OUTPUT] > 0:
            # A scale, unlike a shift, changes what fails a gate but not what is reported.
            with self.file.translate_errors():
                logits[DEBT_OUTPUT] *= _GATE_LOG_ODDS / self.config.get_gate_log_odds(item)
        assessment = self.interpret_logits(logits)
        for label in self.get_override(item):
            if label in DEBT_KINDS:
                assessment = assessment._replace(kind=label)
            elif label in IMPACTS:
                assessment = assessment._replace(impact=label)
        return assessment

    def find_consequence(self, text: str) -> str | None:
        """Return the clause of the admission `text` that has the highest impact by itself."""
        clauses = list(dict.fromkeys(_split_clauses(text)))[:_MAX_CLAUSES]
        # A lone word, as in "Careful: ...", is a consequence only if there is nothing else.
        clauses = [clause for clause in clauses if " " in clause] or clauses
        if len(clauses) < 2:
            return clauses[0] if clauses else None
        return max(
            clauses, key=lambda c: self.compute_logits(ImpactInput("tag", False, c))[HIGH_OUTPUT]
        )

    def compute_word_weights(self, item: ImpactInput, output: int) -> list[tuple[str, float]]:
        """Return how far `output` drops without each word of `item`, strongest first."""
        logit = self.compute_logits(item)[output]
        texts = [strip_tags_and_tickets(item.text), strip_tags_and_tickets(item.comments)]
        texts += [item.names, item.code]
        words = dict.fromkeys(re.findall(r"[^\W\d][\w']*+", " ".join(texts)))
        weights = []
        for word in list(words)[:_MAX_EXPLAINED_WORDS]:
            fields = (re.sub(rf"(?<![\w']){word}(?![\w'])", " ", text) for text in texts)
            reduced = ImpactInput(item.source, item.is_test_file, *fields)
            weights.append((word, logit - self.compute_logits(reduced)[output]))
        return sorted(weights, key=lambda pair: abs(pair[1]), reverse=True)


def _split_clauses(text: str) -> Iterator[str]:
    """Yield substrings of `text`, without tags, connectives and a clause that the limit cuts."""
    parts = re.split(_CLAUSE_BREAK, text[:MAX_TEXT_CHARACTERS])
    for part in parts[:-1] if len(text) > MAX_TEXT_CHARACTERS else parts:
        clause = re.sub(rf"(?i)^(?:{_CONNECTIVES}),?\s", "", strip_leading_markers(part))
        if any(map(str.isalpha, clause)):
            yield clause.strip(" ,")
