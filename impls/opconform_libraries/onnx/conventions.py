"""Limits that more than one runtime has."""

from opconform import Convention

SHORT_REFLECTIONS = Convention(
    "A reflection must be shorter than its axis.",
    ops="onnx:Pad",
    when="mode == 'reflect' and any(pads[at] - min(pads[at - len(pads) // 2], 0)"
    " >= data.shape[(axes or range(data.ndim))[at % (len(pads) // 2)]]"
    " for at in range(len(pads)) if pads[at] > 0)",
)
