"""Gradient descent for the check's small networks."""

from collections import Counter
from collections.abc import Callable, Sequence

import numpy as np

from agents.evidence.scoring.model import Features, Floats, Network

Group = Sequence[Features]
"""The items that are scored together, such as one claim's candidates."""
Slope = Callable[[int, Floats], Floats]
"""Given a group's number and its scores, says how the log-likelihood rises with each score."""

BATCH, RARE = 64, 8
"""The groups in one step, and the number of groups below which a feature is left out."""


def fit_network(
    groups: Sequence[Group],
    slope: Slope,
    *,
    hidden: int,
    epochs: int,
    decay: float,
    dropout: float = 0,
    seed: int = 0,
) -> Network:
    """Run Adam with weight decay, at a rate that falls to nothing."""
    random = np.random.default_rng(seed)
    counts = Counter(name for group in groups for name in {name for item in group for name in item})
    rows = {name: row for row, name in enumerate(sorted(name for name in counts if counts[name] >= RARE))}
    network = Network(rows, random.normal(0, 0.1, (len(rows), hidden + 1)), random.normal(0, 0.1, hidden))
    matrices = [network.matrix(group).astype(np.float32) for group in groups]
    weights = [network.inner, network.outer]
    means, squares = ([np.zeros_like(each) for each in weights] for _ in range(2))
    batches = [
        batch
        for _ in range(epochs)
        for batch in np.array_split(random.permutation(len(groups)), len(groups) // BATCH + 1)
    ]
    for step, batch in enumerate(batches, 1):
        values = np.concatenate([matrices[index] for index in batch])
        layer = values @ network.inner.astype(np.float32)
        gates = (layer[:, 1:] > 0) * (random.random(hidden) >= dropout) / (1 - dropout)
        units = layer[:, 1:] * gates
        scores = np.split(
            layer[:, 0] + units @ network.outer, np.cumsum([len(groups[index]) for index in batch])
        )
        slopes = np.concatenate([*map(slope, batch, scores)]) / len(batch)
        back = slopes[:, None] * np.column_stack([np.ones(len(values)), gates * network.outer])
        rate = 0.02 * (1 - step / len(batches))
        gradients = [values.T @ back.astype(np.float32), slopes @ units]
        for each, gradient, mean, square in zip(weights, gradients, means, squares, strict=True):
            gradient = gradient - decay * each
            mean += 0.1 * (gradient - mean)
            square += 0.01 * (gradient**2 - square)
            each += rate * mean / (np.sqrt(square / (1 - 0.99**step)) + 1e-8)
    return network


def averaged(networks: Sequence[Network]) -> Network:
    """Join networks into one that gives their mean score. Hidden units that decay has silenced are left out."""
    names = sorted({name for each in networks for name in each.rows})
    inners = [
        np.pad(each.inner, [(0, 1), (0, 0)])[[each.rows.get(name, -1) for name in names]] for each in networks
    ]
    hidden = np.hstack([inner[:, 1:] for inner in inners])
    outer = np.concatenate([each.outer for each in networks]) / len(networks)
    is_live = np.abs(outer) > 1e-3
    direct = np.mean([inner[:, :1] for inner in inners], axis=0)
    rows = {name: row for row, name in enumerate(names)}
    return Network(rows, np.hstack([direct, hidden[:, is_live]]), outer[is_live])
