"""The window that a convolution or a pooling slides over the last axes of an array."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from opconform.definitions.padding import Pads, pad
from opconform.tensors.containers import Array


@dataclass(frozen=True)
class Window:
    """Each field has one entry for each spatial axis."""

    shape: Sequence[int]
    strides: Sequence[int]
    dilations: Sequence[int]
    pads: Pads

    @property
    def axes(self) -> tuple[int, ...]:
        return tuple(range(-len(self.shape), 0))

    @property
    def spans(self) -> list[int]:
        return [
            (length - 1) * dilation + 1 for length, dilation in zip(self.shape, self.dilations, strict=True)
        ]

    def reaches(self, counts: Sequence[int]) -> list[int]:
        """The lengths that this many positions of the window cover."""
        return [
            (count - 1) * stride + span
            for count, stride, span in zip(counts, self.strides, self.spans, strict=True)
        ]

    def fitted(self, lengths: Sequence[int], counts: Sequence[int]) -> "Window":
        """With just the padding at the ends that gives it `counts` positions on axes of these lengths."""
        pads = [
            (before, reach - before - length)
            for (before, _), reach, length in zip(self.pads, self.reaches(counts), lengths, strict=True)
        ]
        return replace(self, pads=pads)

    def unpadded(self) -> "Window":
        return replace(self, pads=[(0, 0)] * len(self.shape))

    def over(self, x: Array, fill: Any = 0) -> Array:
        """What the window sees: (*leading axes, *positions, *shape)."""
        every: Array = np.lib.stride_tricks.sliding_window_view(
            pad(x, self.pads, fill), self.spans, self.axes
        )
        return every[(..., *(slice(None, None, step) for step in (*self.strides, *self.dilations)))]
