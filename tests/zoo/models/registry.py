"""Kernels of models, each with the faults that can be switched on in it."""

from dataclasses import dataclass
from functools import partial

import numpy as np


@dataclass(frozen=True)
class Entry:
    name: str
    kind: str
    """The kind of fault, or "right"."""
    kernel: object
    twin: object
    """The same kernel with no fault."""
    options: dict
    """For `assert_conforms`."""


WRONG: dict[str, Entry] = {}
RIGHT: dict[str, Entry] = {}


def model_kernel(reference, *, faults=None, **options):
    """Enter a right kernel, and a wrong one for each of `faults`, which maps a fault's name to its kind.

    The kernel takes the keyword `fault`, which is None or one of those names.
    """

    def enter(function):
        call, name = {"reference": reference, **options}, function.__name__
        if name in RIGHT:
            raise ValueError(f"the zoo already has a kernel named {name}")
        twin = partial(_run, function, None)
        RIGHT[name] = Entry(name, "right", twin, twin, call)
        for fault, kind in (faults or {}).items():
            full_name = f"{name}-{fault}"
            WRONG[full_name] = Entry(full_name, kind, partial(_run, function, fault), twin, call)
        return function

    return enter


def _run(function, fault, /, *inputs, **attrs):
    with np.errstate(all="ignore"):
        return function(*inputs, **attrs, fault=fault)
