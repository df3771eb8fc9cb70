"""From the attributes of a convolution or a pool to its window, and the values that cases give them."""

from collections.abc import Sequence
from dataclasses import replace

from opconform import OperatorError
from opconform.definitions.windows import Window

Ints = Sequence[int]
Shape = tuple[int, ...]


def explicit_window(
    rank: int, kernel: Ints, strides: Ints | None, dilations: Ints | None, pads: Ints | None, auto_pad: str
) -> Window:
    """With the pads as they are given. Refuses attributes that the standard does not allow."""
    if pads is not None and any(pads) and auto_pad != "NOTSET":
        raise OperatorError(f"pads cannot be given with auto_pad {auto_pad}")
    pads = entries("pads", pads, 2 * rank, 0)
    return Window(
        entries("the kernel's shape", kernel, rank, 1),
        entries("strides", strides, rank, 1),
        entries("dilations", dilations, rank, 1),
        list(zip(pads[:rank], pads[rank:], strict=True)),
    )


def entries(name: str, given: Ints | None, count: int, least: int) -> Ints:
    """An attribute with one entry for each axis. Each defaults to the least that it may be."""
    if given is None:
        return (least,) * count
    if len(given) != count or any(entry is None or entry < least for entry in given):
        raise OperatorError(f"{name} must be {count} integers of at least {least}, not {list(given)}")
    return given


def halves(total: int, auto_pad: str) -> tuple[int, int]:
    """The padding before and after an axis. Only SAME_UPPER puts an odd one at the end."""
    before = total // 2 if auto_pad == "SAME_UPPER" else total - total // 2
    return before, total - before


def sliding_window(
    lengths: Ints,
    kernel: Ints,
    strides: Ints | None,
    dilations: Ints | None,
    pads: Ints | None,
    auto_pad: str,
) -> Window:
    window = explicit_window(len(lengths), kernel, strides, dilations, pads, auto_pad)
    if not auto_pad.startswith("SAME"):
        return window
    return replace(window, pads=[halves(max(total, 0), auto_pad) for total in same_padding(lengths, window)])


def same_padding(lengths: Ints, window: Window) -> list[int]:
    """What SAME_UPPER and SAME_LOWER add to each axis. It is negative if the strides leave its end out."""
    reaches = window.reaches([-(-n // stride) for n, stride in zip(lengths, window.strides, strict=True)])
    return [reach - n for reach, n in zip(reaches, lengths, strict=True)]


def positions(lengths: Ints, window: Window, rounds_up: bool = False) -> Shape:
    """How many positions the window takes on each axis."""
    counts = []
    for n, span, stride, (before, after) in zip(
        lengths, window.spans, window.strides, window.pads, strict=True
    ):
        room = before + n + after - span
        if room < 0:
            raise OperatorError(f"a window of {span} does not fit a padded length of {before + n + after}")
        count = (-(-room // stride) if rounds_up else room // stride) + 1
        starts_in_padding = (count - 1) * stride >= before + n
        counts.append(count - (rounds_up and starts_in_padding))
    return tuple(counts)


def output_lengths(
    lengths: Ints,
    kernel: Ints,
    strides: Ints | None,
    dilations: Ints | None,
    pads: Ints | None,
    auto_pad: str,
    ceil_mode: bool = False,
) -> Shape:
    window = sliding_window(lengths, kernel, strides, dilations, pads, auto_pad)
    return positions(lengths, window, ceil_mode and auto_pad == "NOTSET")
