"""Convolution and its transpose."""

from dataclasses import replace
from typing import Any

from opconform import OperatorError, may_round
from opconform.definitions import convolution
from opconform.definitions.normalization import by_channel
from opconform.definitions.windows import Window
from opconform_reference.onnx.windows import Ints, Shape, entries, explicit_window, halves, sliding_window
from opconform_reference.sparse import Array

_PLACING = ("strides", "dilations", "pads", "auto_pad", "output_padding", "output_shape")


def conv(
    x: Array,
    w: Array,
    bias: Array | None,
    group: int,
    strides: Ints | None,
    dilations: Ints | None,
    pads: Ints | None,
    auto_pad: str,
) -> Array:
    window = sliding_window(x.shape[2:], w.shape[2:], strides, dilations, pads, auto_pad)
    return _with_bias(convolution.convolution(x, w, window, group), bias)


def conv_transpose(
    x: Array,
    w: Array,
    bias: Array | None,
    group: int,
    strides: Ints | None,
    dilations: Ints | None,
    pads: Ints | None,
    auto_pad: str,
    output_padding: Ints | None,
    output_shape: Ints | None,
) -> Array:
    window = _transposed_window(
        x.shape[2:], w.shape[2:], strides, dilations, pads, auto_pad, output_padding, output_shape
    )
    return _with_bias(convolution.transposed_convolution(x, w, window, group), bias)


def _with_bias(y: Array, bias: Array | None) -> Array:
    return y if bias is None else may_round(y) + by_channel(bias, y.ndim)


def _transposed_window(
    lengths: Ints,
    kernel: Ints,
    strides: Ints | None,
    dilations: Ints | None,
    pads: Ints | None,
    auto_pad: str,
    output_padding: Ints | None,
    output_shape: Ints | None,
) -> Window:
    """Its pads are what is cut off the whole result. A negative one adds zeros."""
    window = explicit_window(len(lengths), kernel, strides, dilations, pads, auto_pad)
    extras = entries("output_padding", output_padding, len(lengths), 0)
    if any(
        extra >= max(steps) for extra, *steps in zip(extras, window.strides, window.dilations, strict=True)
    ):
        raise OperatorError("output_padding must be less than the stride or the dilation")
    if output_shape is None and auto_pad.startswith("SAME"):
        output_shape = [n * stride for n, stride in zip(lengths, window.strides, strict=True)]
    cuts = window.pads
    if output_shape is not None:
        wanted = entries("output_shape", output_shape, len(lengths), 1)
        totals = [a + b - c for a, b, c in zip(window.reaches(lengths), extras, wanted, strict=True)]
        cuts = [halves(total, auto_pad) for total in totals]
    return replace(window, pads=[(a, b - extra) for (a, b), extra in zip(cuts, extras, strict=True)])


def transposed_lengths(lengths: Ints, *settings: Any) -> Shape:
    """The lengths of the result, given the kernel's shape and the attributes of `conv_transpose`."""
    window = _transposed_window(lengths, *settings)
    counts = tuple(n - sum(cut) for n, cut in zip(window.reaches(lengths), window.pads, strict=True))
    if min(counts) < 1:
        raise OperatorError("the pads leave nothing of the result")
    return counts


def unplaced_zeros(x: Array, w: Array, bias: Array | None, **settings: Any) -> tuple[bool]:
    """Whether a negative padding adds zeros before the result. The standard does not say how that rounds."""
    window = _transposed_window(x.shape[2:], w.shape[2:], **{key: settings[key] for key in _PLACING})
    return (any(before < 0 for before, _ in window.pads),)
