"""Classifies a commit by its subject: bug fix, cosmetic change, ticket reference."""

import re
from functools import cached_property
from itertools import pairwise, repeat

from satdlint.errors import SatdlintError
from satdlint.model_file import ModelFile

FIX_FLAG, TICKET_FLAG, COSMETIC_FLAG = 1, 2, 4
MODEL_KIND = "fix-subject"
BIAS_FEATURE = "<bias>"

_MAX_SUBJECT_LENGTH = 500
_STEM_LENGTH = 5
_COSMETIC_FEATURE, _SYMPTOM_FEATURE = "<cosmetic>", "<symptom>"
# LANG-123, #123, or a bare Bugzilla number.
_TICKET = r"\d(?:(?<=[A-Z]{2}-.)|(?<=#.)|(?<!\w.)\d{3,5}\b)"
_TICKET_KEY = r"\b[a-z][a-z0-9]*+-\d+"
# "Fixes #12" closes an issue of any kind, so this verb does not count as the word "fixes".
_CLOSING_REFERENCE = r"\b(?:fix(?:e[sd])?|(?:close|resolve)[sd]?):? +(?:#|https?://\S*/)\d+"
# With no other word to go by, "Fix #12" is taken literally.
_BARE_FIX = r"(?i)fix(?:e[sd])?:? +#\d+\W*"
COSMETIC_WORDS = frozenset(
    str.split(
        "checkstyle comment comments doc docs documentation formatting imports indentation "
        "javadoc javadocs kdoc license scaladoc spelling style typo typos warning warnings "
        "whitespace deprecation deprecations errorprone findbugs lint sonar sonarqube spotbugs "
        "spotless"
    )
)
# Most are too rare to get a weight of their own, so they share one.
_SYMPTOM_WORDS = frozenset(
    str.split(
        "broken bug bugfix bugs corrupt corruption crash crashes crashing cve deadlock deadlocks "
        "defect freeze hang hangs hotfix incorrect incorrectly infinite leak leaking leaks npe "
        "oom overflow race regression stuck underflow vulnerability wrong"
    )
)


def extract_subject_features(subject: str) -> set[str]:
    """Return the words of `subject`, their stems, pairs of stems, and its word classes."""
    text, closing_count = re.subn(_CLOSING_REFERENCE, " ", subject[:_MAX_SUBJECT_LENGTH].lower())
    words = re.findall(r"(?:[^\W\d_]|')+", re.sub(_TICKET_KEY, " ", text))
    stems = [word[:_STEM_LENGTH] for word in words]
    features = {BIAS_FEATURE, *words, *map(" ".join, pairwise(["^", *stems]))}
    features.update([f"{stem}*" for stem in stems])
    if closing_count:
        features.add("<closes>")
    if not COSMETIC_WORDS.isdisjoint(words):
        features.add(_COSMETIC_FEATURE)
    if not _SYMPTOM_WORDS.isdisjoint(words) or re.search(r"\B(?:exception|error)\b", text):
        features.add(_SYMPTOM_FEATURE)
    return features


class SubjectClassifier:
    """A logistic regression on `extract_subject_features`."""

    def __init__(self, model: ModelFile) -> None:
        if model.kind != MODEL_KIND:
            raise SatdlintError(f"{model.name} is not a fix model; train one from commit labels")
        self._model = model
        self.checksum = model.checksum

    @cached_property
    def _weights(self) -> dict[str, float]:
        return self._model.read_weights("features", "weights")

    def compute_log_odds(self, features: set[str]) -> float:
        return sum(map(self._weights.get, sorted(features), repeat(0.0)))

    def classify_subject(self, subject: str) -> int:
        """Return the flags that apply. A cosmetic subject is a fix only if it names a symptom."""
        flags = TICKET_FLAG if re.search(_TICKET, subject, re.ASCII) else 0
        if re.fullmatch(_BARE_FIX, subject):
            return flags | FIX_FLAG
        features = extract_subject_features(subject)
        is_cosmetic = _COSMETIC_FEATURE in features
        if self.compute_log_odds(features) > 0 and (
            not is_cosmetic or _SYMPTOM_FEATURE in features
        ):
            return flags | FIX_FLAG
        return flags | COSMETIC_FLAG if is_cosmetic else flags
