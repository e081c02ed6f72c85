"""`detection.classifiers.encoder` in torch, and its fine-tuning."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from satdlint.detection.classifiers.encoder import ATTENTION_HEAD_COUNT, LAYER_NORM_EPSILON
from satdlint.training.arrays import Integers
from satdlint.training.debt.encoder.examples import NO_KIND, PADDING_TOKEN_ID, TrainingExamples
from satdlint.training.debt.encoder.pretrained import LAYER_COUNT, EncoderWeights
from satdlint.training.job import SEED

_BATCH_SIZE = 64
_BATCHES_PER_BUCKET = 32
_LEARNING_RATE = 3e-4
_DROPOUT = 0.1
_WARMUP_FRACTION = 0.06
_HEAD_RATE_FACTOR = 5
_EMBEDDING_RATE_FACTOR = 3
_KIND_LOSS_WEIGHT = 0.5
_AUXILIARY_LOSS_WEIGHT = 0.7
_MASKED_LOGIT = -1e4


class Sublayer(NamedTuple):
    """The names of its two projections and of its layer normalization."""

    input: str
    output: str
    norm: str

    @property
    def is_attention(self) -> bool:
        return self.input.endswith("qkv")


SUBLAYERS = tuple(
    Sublayer(*(f"{layer}.{name}" for name in names))
    for layer in range(LAYER_COUNT)
    for names in (("qkv", "attention", "attention_norm"), ("up", "down", "output_norm"))
)


class EncoderNetwork:
    def __init__(self, weights: EncoderWeights, dropout: float = 0.0) -> None:
        self.tensors = {name: torch.tensor(values) for name, values in weights.items()}
        self._dropout = dropout
        # Slicing one precomputed mask is much faster than sampling a new one for each use.
        self._dropout_mask = (torch.rand(2**22) >= dropout) / (1 - dropout)
        has_bfloat16 = torch.cpu.get_capabilities().get("avx512_bf16")
        self._dtype = torch.bfloat16 if dropout and has_bfloat16 else torch.float32

    def __call__(self, tokens: Tensor) -> Tensor:
        """Return the head's logits for each row of the padded `tokens`."""
        state, mask = self.embed_tokens(tokens)
        for sublayer in SUBLAYERS:
            activations = self.compute_activations(sublayer, state, mask)
            state = self.add_residual(sublayer, state, activations)[1]
        attention = (state @ self.tensors["head.pool"] + mask).softmax(dim=1)
        pooled = (state * attention[..., None]).sum(dim=1)
        return functional.linear(pooled, *self._get_weight_and_bias("head"))

    def embed_tokens(self, tokens: Tensor) -> tuple[Tensor, Tensor]:
        """Return the first layer's input, and the attention mask, which is 0 except for padding."""
        embeddings = functional.embedding(tokens.clamp(min=0), self.tensors["words"], sparse=True)
        state = embeddings + self.tensors["positions"][: tokens.shape[1]]
        mask = torch.where(tokens != PADDING_TOKEN_ID, 0.0, _MASKED_LOGIT)
        return self._apply_dropout(self._apply_layer_norm("norm", state)), mask

    def compute_activations(self, sublayer: Sublayer, state: Tensor, mask: Tensor) -> Tensor:
        """Return the output of each attention head or neuron of `sublayer`."""
        projected = self._apply_linear(sublayer.input, state)
        if not sublayer.is_attention:
            return functional.gelu(projected)
        qkv = projected.float().unflatten(2, (3, -1, state.shape[2] // ATTENTION_HEAD_COUNT))
        query, key, value = qkv.permute(2, 0, 3, 1, 4)
        attended = functional.scaled_dot_product_attention(query, key, value, mask[:, None, None])
        return attended.transpose(1, 2).flatten(2)

    def add_residual(
        self, sublayer: Sublayer, state: Tensor, activations: Tensor
    ) -> tuple[Tensor, Tensor]:
        """Return the next state, before and after its layer normalization."""
        total = state + self._apply_dropout(self._apply_linear(sublayer.output, activations))
        return total, self._apply_layer_norm(sublayer.norm, total)

    def _get_weight_and_bias(self, name: str) -> tuple[Tensor, Tensor]:
        return self.tensors[f"{name}.weight"], self.tensors[f"{name}.bias"]

    def _apply_linear(self, name: str, values: Tensor) -> Tensor:
        parts = (values, *self._get_weight_and_bias(name))
        return functional.linear(*(part.to(self._dtype) for part in parts))

    def _apply_layer_norm(self, name: str, values: Tensor) -> Tensor:
        weight, bias = self._get_weight_and_bias(name)
        return functional.layer_norm(values, weight.shape, weight, bias, LAYER_NORM_EPSILON)

    def _apply_dropout(self, values: Tensor) -> Tensor:
        if not self._dropout:
            return values
        start = int(torch.randint(len(self._dropout_mask) - values.numel(), ()))
        return values * self._dropout_mask[start : start + values.numel()].view(values.shape)


def fine_tune_encoder(weights: EncoderWeights, examples: TrainingExamples) -> EncoderWeights:
    """Train for one pass over `examples`, starting from `weights`."""
    # The thread count affects floating-point summation order, and so the model.
    torch.set_num_threads(1)
    torch.manual_seed(SEED)
    network = EncoderNetwork(weights, _DROPOUT)
    tensors = {name: tensor.requires_grad_() for name, tensor in network.tensors.items()}
    head = [tensor for name, tensor in tensors.items() if name.startswith("head")]
    body = [tensor for name, tensor in tensors.items() if not name.startswith(("head", "words"))]
    dense = torch.optim.AdamW([{"params": body}, {"params": head}], fused=True)
    sparse = torch.optim.SparseAdam([tensors["words"]])
    groups = [*dense.param_groups, *sparse.param_groups]
    lengths = (examples.tokens != PADDING_TOKEN_ID).sum(axis=1)
    batches = list(_iter_batches(lengths))
    for step, batch in enumerate(batches, 1):
        progress = step / (len(batches) + 1)
        for group, factor in zip(
            groups, (1, _HEAD_RATE_FACTOR, _EMBEDDING_RATE_FACTOR), strict=True
        ):
            group["lr"] = (
                factor
                * _LEARNING_RATE
                * min(progress / _WARMUP_FRACTION, (1 - progress) / (1 - _WARMUP_FRACTION))
            )
        tokens, *targets = (torch.tensor(column[batch]) for column in examples)
        scores = network(tokens[:, : lengths[batch].max()].long())
        torch.autograd.backward(
            _compute_loss(scores, tensors["head.corpus_shift"], *targets) / _BATCH_SIZE
        )
        torch.nn.utils.clip_grad_norm_(body + head, 1.0)
        for optimizer in dense, sparse:
            optimizer.step()
            optimizer.zero_grad()
    return {name: tensor.detach().numpy() for name, tensor in tensors.items()}


def _iter_batches(lengths: Integers) -> Iterator[Integers]:
    """Yield index batches, bucketed by `lengths` to minimize padding."""
    rng = np.random.default_rng(SEED)
    bucket_size = _BATCH_SIZE * _BATCHES_PER_BUCKET
    for start in range(0, len(lengths), bucket_size):
        order = start + np.argsort(lengths[start : start + bucket_size], kind="stable")
        for offset in rng.permutation(np.arange(0, len(order), _BATCH_SIZE)):
            yield order[offset : offset + _BATCH_SIZE]


def _compute_loss(
    scores: Tensor,
    shifts: Tensor,
    debt_target: Tensor,
    debt_weight: Tensor,
    auxiliary_target: Tensor,
    kind: Tensor,
    corpus: Tensor,
) -> Tensor:
    binary_cross_entropy = functional.binary_cross_entropy_with_logits
    shift = shifts[corpus] * (corpus > 0)
    kind_loss = functional.cross_entropy(
        scores[:, 1:-1], kind, ignore_index=NO_KIND, reduction="sum"
    )
    # A corpus's `none` includes many unclear comments, so it is no auxiliary label.
    has_auxiliary_label = (corpus == 0) | (auxiliary_target > 0)
    auxiliary_loss = binary_cross_entropy(
        scores[:, -1], auxiliary_target, has_auxiliary_label.float(), reduction="sum"
    )
    debt_loss = binary_cross_entropy(
        scores[:, 0] + shift, debt_target, debt_weight, reduction="sum"
    )
    return debt_loss + _AUXILIARY_LOSS_WEIGHT * auxiliary_loss + _KIND_LOSS_WEIGHT * kind_loss
