"""A Triton softmax, right and wrong. It runs on a GPU if there is one, and else in Triton's interpreter.

python examples/kernels/triton_softmax.py
"""

import numpy as np
import torch
import triton
import triton.language as tl

from opconform import assert_conforms


@triton.jit
def softmax_row(out, x, width, row_stride, column_stride, PADDING: tl.constexpr, BLOCK: tl.constexpr):
    row, columns = tl.program_id(0).to(tl.int64), tl.arange(0, BLOCK)
    inside = columns < width
    values = tl.load(x + row * row_stride + columns * column_stride, mask=inside, other=PADDING).to(
        tl.float32
    )
    powers = tl.exp(values - tl.max(values, axis=0))
    tl.store(out + row * width + columns, powers / tl.sum(powers, axis=0), mask=inside)


def launch(x, padding):
    assert x.is_cuda
    rows, width = x.shape
    out = torch.empty((rows, width), dtype=x.dtype, device="cuda")
    softmax_row[(rows,)](out, x, width, *x.stride(), PADDING=padding, BLOCK=triton.next_power_of_2(width))
    return out


def right(x):
    return launch(x, padding=float("-inf"))


def wrong(x):
    """The lanes past the end of a row join the sum. Widths that are powers of two hide that."""
    return launch(x, padding=0.0)


def softmax(x):
    powers = np.exp(x - x.max(axis=-1, keepdims=True))
    return powers / powers.sum(axis=-1, keepdims=True)


def check(kernel, when="0 < w <= 65536", **options):
    return assert_conforms(kernel, softmax, inputs={"x": "n w"}, when=when, **options)


if __name__ == "__main__":
    print(check(right))
    try:
        check(wrong)
    except AssertionError as failure:
        print(failure)
