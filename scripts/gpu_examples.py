"""A Triton kernel and a torch kernel under `assert_conforms`: gpu_examples.py triton|attention cuda|cpu

A right kernel must pass on that device, and a wrong one must fail.
"""

import importlib
import sys
from collections.abc import Callable
from pathlib import Path

import torch

from opconform import assert_conforms


def require_failure(check: Callable[[], object]) -> None:
    try:
        check()
    except AssertionError as failure:
        print(f"The wrong kernel fails, as it should:\n{failure}")
    else:
        sys.exit("The wrong kernel passed.")


def triton(place: str) -> None:
    sys.path.append(str(Path(__file__).resolve().parents[1] / "examples/kernels"))
    example = importlib.import_module("triton_softmax")
    print(evidence := example.check(example.right, timeout=30))
    if evidence.emulated and place == "cuda":
        sys.exit("The kernel ran in Triton's interpreter, and not on the GPU.")
    require_failure(lambda: example.check(example.wrong, timeout=30))


def attention(place: str) -> None:
    def reference(q: torch.Tensor, k: torch.Tensor, v: torch.Tensor) -> torch.Tensor:
        return torch.softmax(q @ k.mT / q.shape[-1] ** 0.5, dim=-1) @ v

    def check(scale: float | None) -> object:
        def fused(q: torch.Tensor, k: torch.Tensor, v: torch.Tensor) -> torch.Tensor:
            return torch.nn.functional.scaled_dot_product_attention(q, k, v, scale=scale)

        example = [torch.randn(1, 2, 48, 32, dtype=torch.bfloat16, device=place) for _ in range(3)]
        return assert_conforms(fused, reference=reference, example=example, contiguous=True, timeout=30)

    print(check(scale=None))
    require_failure(lambda: check(scale=1 / 32))


if __name__ == "__main__":
    {"triton": triton, "attention": attention}[sys.argv[1]](sys.argv[2])
