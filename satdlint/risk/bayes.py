"""The naive Bayes filter of fault-prone filtering (Hirata, 2012), scored from a model file.

Both of its models are linear in the log-odds: a bias, plus a weight for each token of the file.
The Bernoulli model counts a token once, and its bias holds the evidence of every training token
being absent. The multinomial model counts each occurrence.
"""

import math
from collections import Counter
from collections.abc import Collection
from itertools import repeat

from satdlint.model_file import ModelFile
from satdlint.syntax.java_tokens import TOKEN_CLASSES, extract_token_set, tokenize_source

MODEL_KIND = "fault-filter"
"""The kind of a model file that holds the filter alone."""
BAYES_MODELS = ("bernoulli", "multinomial")
FAULT_PROBABILITY_THRESHOLD = 0.9
"""The thesis calls a file fault-prone when its probability is above this."""

# No fitted weight comes near this, and sums of such weights cannot overflow.
_MAX_WEIGHT = 1e12


class BayesFilter:
    """Reads `meta["filter"]` and the sections `filter.tokens` and `filter.weights`."""

    def __init__(self, model: ModelFile) -> None:
        with model.translate_errors():
            settings = model.meta["filter"]
            self.token_class: str = settings["token_class"]
            self.event_model: str = settings["bayes"]
            self.bias = float(settings["bias"])
            self.unseen_weight = float(settings["unseen_weight"])
            weights = model.read_array("filter.weights")
            self.weights: dict[str, float] = dict(
                zip(model.read_strings("filter.tokens"), weights, strict=True)
            )
            if self.token_class not in TOKEN_CLASSES or self.event_model not in BAYES_MODELS:
                raise ValueError("unknown token_class or bayes in the filter")
            if not math.hypot(self.bias, self.unseen_weight, *weights) < _MAX_WEIGHT:
                raise ValueError("a filter weight is out of range")

    def score_text(self, text: str) -> float:
        """Return the log-odds of a fault. `text` is a `SourceText.text`."""
        return self.score_tokens(extract_filter_tokens(text, self.token_class, self.event_model))

    def score_tokens(self, tokens: Collection[str]) -> float:
        """Return the log-odds for the result of `extract_filter_tokens`."""
        # An exact sum does not depend on a set's order, which changes from run to run.
        return self.bias + math.fsum(map(self.weights.get, tokens, repeat(self.unseen_weight)))

    def predict_probability(self, text: str) -> float:
        return to_probability(self.score_text(text))

    def compute_token_contributions(self, text: str) -> dict[str, float]:
        """Return each token's contribution to the log-odds of `text`."""
        counts = Counter(extract_filter_tokens(text, self.token_class, self.event_model))
        return {
            token: count * self.weights.get(token, self.unseen_weight)
            for token, count in counts.items()
        }


def extract_filter_tokens(text: str, token_class: str, bayes: str) -> Collection[str]:
    """Return the tokens of `text`: distinct for `bernoulli`, with repeats for `multinomial`."""
    return (
        extract_token_set(text, token_class)
        if bayes == "bernoulli"
        else tokenize_source(text, token_class)
    )


def to_probability(log_odds: float) -> float:
    odds = math.exp(-abs(log_odds))
    return 1 / (1 + odds) if log_odds >= 0 else odds / (1 + odds)
