"""Removes most of the encoder's attention heads and neurons, which makes it four times cheaper.

Each sublayer keeps the units that best reconstruct the original network's state, and its output
projection is refitted by least squares, as in Optimal Brain Surgeon (Hassibi and Stork, 1993).
"""

import torch
from torch import Tensor

from satdlint.detection.classifiers.encoder import ATTENTION_HEAD_COUNT
from satdlint.training.debt.encoder.examples import PADDING_TOKEN_ID, TrainingExamples
from satdlint.training.debt.encoder.network import SUBLAYERS, EncoderNetwork
from satdlint.training.debt.encoder.pretrained import EncoderWeights

_KEPT_HEAD_COUNT = 4
_KEPT_NEURON_COUNT = 320
_SAMPLE_SIZE = 1500
_MAX_SAMPLE_TOKENS = 32
_RIDGE_STRENGTH = 0.01
_KEPT_FRACTION_PER_ROUND = 0.85


def prune_encoder(weights: EncoderWeights, examples: TrainingExamples) -> EncoderWeights:
    """Return smaller `weights` that give similar states on the first short `examples`."""
    torch.set_num_threads(1)
    is_short = examples.tokens[:, _MAX_SAMPLE_TOKENS] == PADDING_TOKEN_ID
    sample = examples.tokens[(~is_short).argsort(stable=True)[:_SAMPLE_SIZE], :_MAX_SAMPLE_TOKENS]
    original, pruned = EncoderNetwork(weights), EncoderNetwork(weights)
    state, mask = original.embed_tokens(torch.tensor(sample).long())
    original_state, is_token, tensors = state, mask == 0, pruned.tensors
    head_size = state.shape[2] // ATTENTION_HEAD_COUNT
    for sublayer in SUBLAYERS:
        total, original_state = original.add_residual(
            sublayer, original_state, original.compute_activations(sublayer, original_state, mask)
        )
        activations = pruned.compute_activations(sublayer, state, mask)
        columns, weight, bias = _fit_sparse_projection(
            activations[is_token],
            (total - state)[is_token],
            *((_KEPT_HEAD_COUNT, head_size) if sublayer.is_attention else (_KEPT_NEURON_COUNT, 1)),
        )
        tensors |= {f"{sublayer.output}.weight": weight, f"{sublayer.output}.bias": bias}
        for name in f"{sublayer.input}.weight", f"{sublayer.input}.bias":
            # `qkv` stacks three projections, each with a row per activation.
            stacked = tensors[name].unflatten(0, (-1, activations.shape[2]))
            tensors[name] = stacked[:, columns].flatten(0, 1)
        state = pruned.add_residual(sublayer, state, activations[..., columns])[1]
    return {name: tensor.numpy() for name, tensor in tensors.items()}


def _fit_sparse_projection(
    inputs: Tensor, targets: Tensor, unit_count: int, unit_size: int
) -> tuple[Tensor, Tensor, Tensor]:
    """Return the columns of `inputs` to keep, and the weight and bias that map them to `targets`.

    A unit is `unit_size` adjacent columns, and at most `unit_count` units are kept.
    """
    input_mean, target_mean = inputs.mean(dim=0), targets.mean(dim=0)
    centered = inputs - input_mean
    gram, moments = (centered.T @ centered).double(), (centered.T @ targets).double()
    gram += _RIDGE_STRENGTH * gram.diag().mean() * torch.eye(len(gram))
    units = torch.arange(len(gram)).view(-1, unit_size)
    while True:
        columns = units.flatten()
        inverse = torch.linalg.inv(gram[columns][:, columns])
        solution = inverse @ moments[columns]
        if len(units) <= unit_count:
            weight = solution.T.float().contiguous()
            return columns, weight, target_mean - weight @ input_mean[columns]
        # The squared error that the removal of each unit would add.
        saliency = (solution.square().sum(dim=1) / inverse.diag()).view(units.shape).sum(dim=1)
        kept_count = max(unit_count, int(len(units) * _KEPT_FRACTION_PER_ROUND))
        units = units[saliency.topk(kept_count).indices.sort().values]
