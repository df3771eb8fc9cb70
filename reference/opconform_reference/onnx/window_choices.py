"""The values that cases give to the attributes of windows. Each list has the plainest first."""

from itertools import cycle, islice

from opconform_reference.onnx.windows import Ints, Shape, explicit_window

Choices = list[Shape | None]


def _cycled(count: int, *patterns: Ints) -> list[Shape]:
    return [tuple(islice(cycle(pattern), count)) for pattern in patterns]


def kernels(lengths: Ints, auto_pad: str) -> list[Shape]:
    """A kernel may be longer than its axis, if that is padded."""
    most = [n + 2 * (auto_pad != "VALID") for n in lengths]
    return [tuple(map(min, one, most)) for one in _cycled(len(lengths), [2], [3], [1], [2, 3, 1], [5, 4])]


def strides(lengths: Ints) -> Choices:
    return [None, *_cycled(len(lengths), [1], [2], [2, 1], [3, 2, 1])]


def dilations(lengths: Ints, kernel: Ints, auto_pad: str) -> Choices:
    """None takes a window beyond its axis by more than a little padding."""
    most = [
        max((n - 1 + 2 * (auto_pad != "VALID")) // max(k - 1, 1), 1)
        for n, k in zip(lengths, kernel, strict=False)
    ]
    return [None, None, *(tuple(map(min, one, most)) for one in _cycled(len(lengths), [1], [2], [3, 1, 2]))]


def pads(lengths: Ints, kernel: Ints, dilations: Ints | None, auto_pad: str) -> Choices:
    """Each is raised until the window fits. With the last, a window may hold nothing but padding."""
    spans = explicit_window(len(lengths), kernel, None, dilations, None, auto_pad).spans
    lacking = [max(span - n, 0) for span, n in zip(spans, lengths, strict=True)]
    least = [*(n // 2 for n in lacking), *(n - n // 2 for n in lacking)]
    none, half, most = [0] * len(kernel), [k // 2 for k in kernel], [k - 1 for k in kernel]
    first = [most[0], *none[1:]]
    wanted = [
        none * 2,
        none * 2,
        half * 2,
        half * 2,
        none + half,
        most + none,
        first + most,
        [*kernel, *half],
    ]
    choices: Choices = [tuple(map(max, one, least)) for one in wanted]
    return (
        [None] * len(choices) if auto_pad != "NOTSET" else [choices[0] if any(least) else None, *choices[1:]]
    )


def cuts(lengths: Ints, kernel: Ints, auto_pad: str) -> Choices:
    """The pads of a transposed convolution. They leave something of each axis."""
    most = [(n + k - 2) // 2 for n, k in zip(lengths, kernel, strict=False)] * 2
    wanted = _cycled(len(most), [0], [1], [0] * len(lengths) + [1] * len(lengths), [2, 0, 1])
    return [None, *(tuple(map(min, one, most)) if auto_pad == "NOTSET" else None for one in wanted)]


def output_paddings(strides: Ints | None) -> Choices:
    if strides is None:
        return [None] * 3
    return [None, tuple(stride - 1 for stride in strides), (*[0] * (len(strides) - 1), strides[-1] // 2)]


def output_shapes(
    lengths: Ints, kernel: Ints, strides: Ints | None, dilations: Ints | None, auto_pad: str
) -> Choices:
    """Lengths that cut something off what the windows reach."""
    reaches = explicit_window(len(lengths), kernel, strides, dilations, None, auto_pad).reaches(lengths)
    shapes = [
        tuple(max(reach - cut, 1) for reach, cut in zip(reaches, one, strict=True))
        for one in _cycled(len(lengths), [0, 2], [1, 3])
    ]
    return [None] * 4 + [None if auto_pad == "VALID" else shape for shape in shapes]
