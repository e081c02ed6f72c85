"""`detection.impact.network` in torch, and its training."""

from array import array
from collections.abc import Sequence
from itertools import batched
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from satdlint.detection.classifiers.wordpiece import CLS_TOKEN_ID, SEP_TOKEN_ID
from satdlint.detection.impact.inputs import CONTEXT_COUNT, FIELD_COUNT
from satdlint.detection.impact.model import HIGH_OUTPUT, KIND_OUTPUTS, OUTPUT_COUNT
from satdlint.detection.impact.network import WINDOW_SIZE
from satdlint.training.arrays import Floats, Integers, Sections
from satdlint.training.job import SEED

_PREDICTION_BATCH_SIZE = 256
_WARM_UP_STEPS = 50
_MAX_QUANTIZED = 127


class NetworkConfig(NamedTuple):
    embedding_width: int = 64
    filter_count: int = 128
    hidden_width: int = 96
    epoch_count: int = 4
    batch_size: int = 64
    learning_rate: float = 2e-3
    embedding_rate: float = 2e-3
    dropout: float = 0.2
    token_dropout: float = 0.1
    kind_loss_weight: float = 1.0
    seed: int = SEED


class EncodedInput(NamedTuple):
    context_index: int
    token_ids: Integers
    """All non-empty fields, each between `CLS` and `SEP`."""
    field_indexes: Integers
    """For each token its field, or -1 for `CLS` and `SEP`."""


def concatenate_fields(context_index: int, fields: Sequence[Sequence[int]]) -> EncodedInput:
    token_ids, field_indexes = [CLS_TOKEN_ID], [-1]
    for index, field in enumerate(fields):
        if field:
            token_ids += [*field, SEP_TOKEN_ID, CLS_TOKEN_ID]
            field_indexes += [*[index] * len(field), -1, -1]
    return EncodedInput(context_index, np.array(token_ids), np.array(field_indexes))


class Network(torch.nn.Module):  # type: ignore[misc]
    """A token's embedding is a projection of its frozen `pretrained` one, plus a residual.

    The projection carries what is learned over to words that training never sees.
    """

    def __init__(self, pretrained: Floats, config: NetworkConfig) -> None:
        super().__init__()
        width, filter_count = config.embedding_width, config.filter_count
        self.config = config
        self.pretrained = torch.tensor(pretrained, dtype=torch.float32)
        components = torch.linalg.eigh(self.pretrained.T @ self.pretrained).eigenvectors
        self.projection = torch.nn.Parameter(components[:, -width:] / 2)
        self.residuals = torch.nn.Embedding.from_pretrained(
            torch.zeros(len(pretrained), width), freeze=False, sparse=True
        )
        self.filters = torch.nn.Linear(WINDOW_SIZE * width, filter_count, bias=False)
        self.filter_biases = torch.nn.Parameter(torch.zeros(CONTEXT_COUNT, filter_count))
        self.hidden = torch.nn.Linear(
            FIELD_COUNT * (filter_count + width), config.hidden_width, bias=False
        )
        self.hidden_biases = torch.nn.Parameter(torch.zeros(CONTEXT_COUNT, config.hidden_width))
        self.output = torch.nn.Linear(config.hidden_width, OUTPUT_COUNT, bias=False)

    def embed_tokens(self, token_ids: Tensor) -> Tensor:
        return self.pretrained.index_select(0, token_ids) @ self.projection + self.residuals(
            token_ids
        )

    def forward(self, batch: Sequence[EncodedInput]) -> Tensor:
        context_list, token_arrays, field_arrays = zip(*batch, strict=True)
        contexts = torch.tensor(context_list)
        fields = torch.tensor(np.concatenate(field_arrays))
        rows = torch.tensor(np.repeat(np.arange(len(batch)), list(map(len, token_arrays))))
        centers = (fields >= 0).nonzero()[:, 0]
        groups = (rows * FIELD_COUNT + fields)[centers]
        distinct, indexes = torch.tensor(np.concatenate(token_arrays)).unique(return_inverse=True)
        embeddings = self._drop(self.embed_tokens(distinct), self.config.dropout)
        kept = self._drop(torch.ones(len(indexes), 1), self.config.token_dropout)
        embeddings = embeddings.index_select(0, indexes) * kept
        windows = [embeddings.index_select(0, centers + offset) for offset in (-1, 0, 1)]
        responses = self.filters(torch.cat(windows, 1)) + self.filter_biases.index_select(
            0, contexts[rows[centers]]
        )
        group_count = len(batch) * FIELD_COUNT
        # The initial zeros take part in the maximum, which applies the ReLU.
        maxima = torch.zeros(group_count, responses.shape[1]).scatter_reduce(
            0, groups[:, None].expand_as(responses), responses, "amax"
        )
        sums = torch.zeros(group_count, embeddings.shape[1]).index_add(0, groups, windows[1])
        sums = sums / (groups.bincount(minlength=group_count)[:, None] + 1).sqrt()
        pooled = self._drop(torch.cat([maxima, sums], 1).view(len(batch), -1), self.config.dropout)
        return self.output((self.hidden(pooled) + self.hidden_biases[contexts]).relu())

    def _drop(self, values: Tensor, rate: float) -> Tensor:
        return functional.dropout(values, rate, self.training)

    @torch.no_grad()  # type: ignore[untyped-decorator]
    def compute_logits(self, inputs: Sequence[EncodedInput]) -> Floats:
        batches = batched(inputs, _PREDICTION_BATCH_SIZE, strict=False)
        return np.concatenate([self(batch).numpy() for batch in batches])

    @torch.no_grad()  # type: ignore[untyped-decorator]
    def export_sections(self, output_weights: Floats) -> Sections:
        """Quantize the embeddings and filters, and multiply each output by its weight."""
        embeddings = self.embed_tokens(torch.arange(len(self.pretrained)))
        embedding_scale, filter_scale = (
            float(values.abs().max()) / _MAX_QUANTIZED
            for values in (embeddings, self.filters.weight)
        )
        hidden = self.hidden.weight.view(self.config.hidden_width, FIELD_COUNT, -1).transpose(0, 1)
        return {
            "network.scales": array("f", [embedding_scale, embedding_scale * filter_scale]),
            "network.embeddings": _to_array("b", (embeddings / embedding_scale).round().int()),
            "network.filters": _to_array("i", (self.filters.weight.T / filter_scale).round().int()),
            "network.filter_biases": _to_array("f", self.filter_biases),
            "network.hidden": _to_array("f", hidden),
            "network.hidden_biases": _to_array("f", self.hidden_biases),
            "network.output": _to_array(
                "f", self.output.weight * torch.tensor(output_weights)[:, None]
            ),
        }


def _to_array(type_code: str, values: Tensor) -> array[float]:
    return array(type_code, values.flatten().tolist())


def train_network(
    pretrained: Floats, inputs: Sequence[EncodedInput], targets: Floats, config: NetworkConfig
) -> Network:
    # The number of threads would change the sums, and so the model.
    torch.set_num_threads(1)
    torch.manual_seed(config.seed)
    network = Network(pretrained, config)
    dense = [p for p in network.parameters() if p is not network.residuals.weight]
    optimizers = (
        torch.optim.AdamW(dense, config.learning_rate, fused=True),
        torch.optim.SparseAdam([network.residuals.weight], config.embedding_rate),
    )
    epochs = [torch.randperm(len(inputs)) for _ in range(config.epoch_count)]
    batches = torch.cat(epochs).split(config.batch_size)
    schedules = [
        torch.optim.lr_scheduler.LambdaLR(
            optimizer, lambda step: min((step + 1) / _WARM_UP_STEPS, 1 - step / len(batches))
        )
        for optimizer in optimizers
    ]
    target_rows = torch.tensor(targets, dtype=torch.float32)
    output_weights = torch.ones(KIND_OUTPUTS.start)
    output_weights[HIGH_OUTPUT] = 2
    for batch in batches:
        logits, expected = network([inputs[index] for index in batch.tolist()]), target_rows[batch]
        binary_loss = functional.binary_cross_entropy_with_logits(
            logits[:, : KIND_OUTPUTS.start],
            expected[:, : KIND_OUTPUTS.start],
            output_weights,
            reduction="sum",
        )
        kind_loss = functional.cross_entropy(
            logits[:, KIND_OUTPUTS], expected[:, KIND_OUTPUTS], reduction="sum"
        )
        ((binary_loss + config.kind_loss_weight * kind_loss) / len(batch)).backward()
        for optimizer, schedule in zip(optimizers, schedules, strict=True):
            optimizer.step()
            optimizer.zero_grad()
            schedule.step()
    network.eval()
    return network
