"""`train --corpus impact`: fits the linear term and the network apart, and averages them."""

import random
from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from satdlint.detection.classifiers.encoder import Encoder
from satdlint.detection.debt_span import DEBT_KINDS
from satdlint.detection.impact.inputs import (
    CODE_SOURCES,
    PLAIN_TEST_FEATURE,
    ImpactInput,
    InputEncoder,
    strip_leading_markers,
)
from satdlint.detection.impact.model import (
    ACTIONABLE_OUTPUT,
    DEBT_OUTPUT,
    HIGH_OUTPUT,
    IMPACT_KEYS,
    KIND_OUTPUTS,
    KINDS_CHECKSUM_KEY,
    MODEL_KIND,
    OUTPUT_COUNT,
    ImpactConfig,
    compute_kinds_checksum,
)
from satdlint.model_file import pack_model, serialize_config
from satdlint.pipeline.model_loader import (
    DEBT_MODEL_FILE,
    get_encoder_path,
    get_model_path,
    open_model,
)
from satdlint.training.arrays import Floats, Sections
from satdlint.training.corpora.impact import (
    LabelledFinding,
    read_impact_references,
    read_written_examples,
    resolve_impact_references,
)
from satdlint.training.impact.linear import build_linear_sections, fit_linear_weights
from satdlint.training.job import SEED, Job
from satdlint.training.steps import run_steps
lazy from satdlint.training.impact.network import NetworkConfig, concatenate_fields, train_network

# These values were chosen by cross-validation over the training repositories.
_CONFIG = ImpactConfig(
    min_high_probability=0.4,
    min_actionable_probability=0.62,
    high_weight=5.0,
    actionable_weight=0.3,
    min_code_confidence=0.5,
    explained_test_gate_log_odds=3.3,
    asserting_test_gate_log_odds=3.6,
    plain_test_gate_log_odds=4.5,
    placeholder_gate_log_odds=2.5,
    throw_gate_log_odds=3.5,
)
# For each output.
_LINEAR_WEIGHTS = np.array([0.6, 0.6, 1.2, *[0.85] * len(DEBT_KINDS)])
_NETWORK_WEIGHTS = np.array([0.5, 0.5, 0.5, *[0.25] * len(DEBT_KINDS)])
_PLAIN_TEST_LOG_ODDS = 0.8
"""An ordinary test that is disabled without a reason is debt."""
_COMMENT_EXAMPLE_COPIES, _CODE_EXAMPLE_COPIES = 2, 6
_MAX_DONOR_CHARACTERS = 60
_CONNECTIVES = (", because ", ", otherwise ", ", currently ", ": ", " - ", ". ")
_UNCLEAR_HIGH_TARGET = 0.8


def load_findings(role: str, job: Job) -> list[LabelledFinding]:
    calls = [
        (job.repos_directory, repo, commit, references)
        for (repo, commit), references in read_impact_references(role).items()
    ]
    return [*each for each in run_steps("Reading findings", resolve_impact_references, calls, job)]


def fit_model(findings: Sequence[LabelledFinding], job: Job) -> bytes:
    """Start from the debt model's types, and from the token embeddings of its encoder."""
    debt = open_model(get_model_path(DEBT_MODEL_FILE, job.model_directory))
    deep = open_model(get_encoder_path(debt, job.model_directory))
    examples = add_written_examples(findings)
    targets = build_targets(examples)
    weights = fit_linear_weights([example.input for example in examples], targets, debt)
    weights = {feature: row * _LINEAR_WEIGHTS for feature, row in weights.items()}
    weights.setdefault(PLAIN_TEST_FEATURE, np.zeros(OUTPUT_COUNT))
    weights[PLAIN_TEST_FEATURE][DEBT_OUTPUT] += _PLAIN_TEST_LOG_ODDS
    meta = serialize_config(_CONFIG, IMPACT_KEYS) | {
        KINDS_CHECKSUM_KEY: compute_kinds_checksum(debt)
    }
    sections = build_linear_sections(weights) | _fit_network(examples, targets, Encoder(deep))
    return pack_model(MODEL_KIND, meta, sections)


def add_written_examples(findings: Sequence[LabelledFinding]) -> list[LabelledFinding]:
    """Add each written example alone, and combined with ordinary findings of the same source."""
    rng = random.Random(SEED)
    donors = defaultdict(list)
    for each in findings:
        is_short = len(each.input.text) <= _MAX_DONOR_CHARACTERS and not each.input.comments
        if is_short and (each.impact, each.verdict) == ("medium", "debt"):
            donors[each.input.source].append(each)
    examples = list(findings)
    for example in read_written_examples():
        item = example.input
        copy_count = (
            _CODE_EXAMPLE_COPIES if item.source in CODE_SOURCES else _COMMENT_EXAMPLE_COPIES
        )
        for index in range(copy_count if donors[item.source] else 1):
            donor = rng.choice(donors[item.source] or [example]).input
            copy = item if item.code else item._replace(names=donor.names, code=donor.code)
            # Next to a task, a consequence is still high, but a musing is no longer low.
            is_dominant = example.impact != "low" or example.verdict == "none"
            if index % 2 and is_dominant and not item.code:
                copy = _combine_texts(copy, donor.text, rng)
            examples.append(example._replace(input=copy))
    return examples


def _combine_texts(item: ImpactInput, donor_text: str, rng: random.Random) -> ImpactInput:
    if item.source in CODE_SOURCES and rng.random() < 0.5:
        return item._replace(text=donor_text, comments=item.text)
    texts = [strip_leading_markers(text).rstrip(".") for text in (donor_text, item.text)]
    return item._replace(text=rng.choice(_CONNECTIVES).join(texts))


def build_targets(findings: Sequence[LabelledFinding]) -> Floats:
    """Return a row for each of `findings`, with the probability that each output should give."""
    targets = np.zeros((len(findings), OUTPUT_COUNT))
    for row, finding in zip(targets, findings, strict=True):
        is_unclear = finding.verdict == "unclear"
        row[HIGH_OUTPUT] = (finding.impact == "high") * (_UNCLEAR_HIGH_TARGET if is_unclear else 1)
        row[ACTIONABLE_OUTPUT] = finding.impact != "low"
        # On a finding that is not low, the doubt is about its impact, not about its being debt.
        is_doubtful = is_unclear and finding.impact == "low"
        row[DEBT_OUTPUT] = 0.5 if is_doubtful else finding.verdict != "none"
        row[KIND_OUTPUTS.start + DEBT_KINDS.index(finding.kind)] = 1
    return targets


def _fit_network(
    examples: Sequence[LabelledFinding], targets: Floats, encoder: Encoder
) -> Sections:
    vocabulary = encoder.model.read_strings("vocabulary")
    input_encoder = InputEncoder(vocabulary)
    inputs = [
        concatenate_fields(each.input.context_index, input_encoder.encode_fields(each.input))
        for each in examples
    ]
    embeddings = encoder.decode_embeddings(list(range(len(vocabulary)))).astype(np.float64)
    embeddings /= embeddings.std(axis=1, keepdims=True)
    trained = train_network(embeddings - embeddings.mean(axis=0), inputs, targets, NetworkConfig())
    return {"vocabulary": vocabulary, **trained.export_sections(_NETWORK_WEIGHTS)}
