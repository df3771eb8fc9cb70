"""Sparse logistic regression, trained with native sparse kernels alone.

python examples/logistic_regression.py --backend numba

A batch is a csr matrix, so the weight's gradient is row_sparse, and Adam touches only its features.
"""

import argparse
import warnings
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

import opconform
from opconform import Csr

Array = np.ndarray[Any, Any]

BETA1, BETA2 = 0.9, 0.999


@dataclass(frozen=True)
class Batch:
    features: Csr
    labels: Array


def synthetic_batches(count: int, samples: int, width: int, fields: int = 8, seed: int = 0) -> list[Batch]:
    """Each sample has one feature in each field, mostly a common one. A hidden weight decides its label."""
    rng = np.random.default_rng(seed)
    hidden, field_width = rng.normal(size=width), width // fields
    batches = []
    for _ in range(count):
        columns = rng.zipf(1.3, (samples, fields)) % field_width + np.arange(fields) * field_width
        values = rng.normal(size=columns.shape).astype(np.float32)
        labels = (values * hidden[columns]).sum(axis=1, keepdims=True) > 0
        features = Csr(values.ravel(), columns.ravel(), np.arange(samples + 1) * fields, (samples, width))
        batches.append(Batch(features, labels.astype(np.float32)))
    return batches


def train(weight: Array, batches: Sequence[Batch], backend: str, lr: float = 0.05) -> Iterator[float]:
    """Take one step per batch, in place, and give the loss before each."""
    call, grad = partial(opconform.call, backend=backend), partial(opconform.grad, backend=backend)
    mean, var = np.zeros_like(weight), np.zeros_like(weight)
    for step, batch in enumerate(batches, 1):
        scores = call("dot", batch.features, weight)
        scale = 1 / len(batch.labels)
        scores_grad, _ = grad("logistic_regression_output", scores, batch.labels, grad_scale=scale)
        _, weight_grad = grad("dot", batch.features, weight, out_grad=scores_grad)
        # The operator leaves Adam's bias correction to its caller.
        rate = lr * (1 - BETA2**step) ** 0.5 / (1 - BETA1**step)
        settings = {"lr": rate, "beta1": BETA1, "beta2": BETA2, "lazy_update": True}
        call("adam_update", weight, weight_grad, mean, var, out=(weight, mean, var), **settings)
        yield float(np.mean(np.logaddexp(0, scores) - batch.labels * scores))


def main() -> None:
    parser = argparse.ArgumentParser(description="Train sparse logistic regression on synthetic data.")
    parser.add_argument("--backend", default="numba")
    parser.add_argument("--steps", type=int, default=200)
    options = parser.parse_args()
    warnings.simplefilter("error", opconform.FallbackWarning)
    weight = np.zeros((1_000_000, 1), np.float32)
    batches = synthetic_batches(options.steps, 256, len(weight))
    for step, loss in enumerate(train(weight, batches, options.backend)):
        if step % 20 == 0 or step == options.steps - 1:
            print(f"step {step:4}  loss {loss:.4f}")
    print(f"{np.count_nonzero(weight):,} of {len(weight):,} weights were touched")


if __name__ == "__main__":
    main()
