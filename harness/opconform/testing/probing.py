"""Running a reference on placeholder tensors, to learn what it returns."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from typing import Any, TypeVar

import numpy as np

from opconform.cases.outlines.attribute_values import is_number
from opconform.cases.outlines.outline import Outline
from opconform.errors import InputError, OperatorError
from opconform.judge.bounds.choices import Choices
from opconform.judge.integer_ties import ChoosingArray
from opconform.spec.expression import TensorInfo
from opconform.spec.formula import dry_run, if_followed
from opconform.spec.functions import Function, apply, describe
from opconform.spec.operator import Operator
from opconform.spec.schema import Spec
from opconform.tensors.containers import Shape, Tensor, is_sparse, storage_of
from opconform.tensors.convert import zeros
from opconform.tensors.dtypes import DTYPES, compute_dtype, dtype_name, is_float, kind_of
from opconform.tensors.text import shape_text
from opconform.tracing.dry_run import Meter
from opconform.workloads.cost import free_bytes

_LENGTHS = (4, 16, 64)
_BYTES_PER_INPUT, _BYTES_PER_STEP = 80, 200
"""What the oracle holds for each element of an input, and of the largest step of the formula."""


Outputs = dict[str, tuple[str, str]]
"""By name: the storage type, and the dtype or T."""
Found = TypeVar("Found")


def first_working(
    spec: Spec,
    storage: Sequence[str],
    when: str | None,
    run: Callable[[Sequence[TensorInfo], Mapping[str, Any]], Found],
) -> Found:
    """What `run` gives for the first of a few calls on which it raises no InputError."""
    operator, errors = Operator(spec), list[Exception]()
    attrs = {name: kind.draw[0] for name, kind in spec.attributes.items()}
    discrete = tuple((name, attrs[name]) for name, kind in spec.attributes.items() if not is_number(kind))
    dtypes, symbols = {"T": spec.dtypes["T"][0]}, operator.symbols(spec.shapes[0])
    for length, rank in ((length, rank) for length in _LENGTHS for rank in (1, 2)):
        slots = tuple(
            (name, at) for name, many in symbols.items() for at in (range(rank) if many else [None])
        )
        outline = Outline(operator, 0, slots, discrete, tuple(storage), None)
        lengths = [length] * len(slots)
        with suppress(OperatorError):
            infos, _, _ = outline.call(outline.solve(lengths, dtypes, attrs, when) or lengths, dtypes, attrs)
            try:
                return run(infos, attrs)
            except InputError as error:
                errors.append(error)
    raise errors[0] if errors else InputError("no lengths give these shapes a tensor that is not empty")


def output_names(count: int) -> list[str]:
    return ["output"] if count == 1 else [f"output{at}" for at in range(count)]


def bytes_to_judge(inputs: int, largest_step: int) -> int:
    """From the numbers of elements."""
    return _BYTES_PER_INPUT * inputs + _BYTES_PER_STEP * largest_step


def require_room(reference: Function, infos: Sequence[TensorInfo], attrs: Mapping[str, Any]) -> None:
    """Fixed lengths may make even the smallest case too large to judge."""
    meter, free = Meter(), free_bytes()
    inputs = sum(info.size for info in infos if info.stype == "dense")
    if bytes_to_judge(inputs, 0) < free:
        if_followed(lambda: dry_run(reference, infos, attrs, meter))
    if (needed := bytes_to_judge(inputs, meter.largest)) > free:
        shapes = ", ".join(shape_text(info.shape) for info in infos)
        raise InputError(
            f"judging shapes {shapes} takes about {needed / 2**30:.0f} GiB, and {free / 2**30:.0f} GiB "
            "are free. Use fewer rows or heads, or let `inputs` leave some lengths free"
        )


class Probe:
    """For a reference that is written in NumPy."""

    def __init__(self, reference: Function, attributes: Sequence[str]) -> None:
        self._reference = reference
        self._attributes = attributes
        self._shapes: dict[tuple[Any, ...], list[Shape]] = {}

    def outputs(self, spec: Spec, storage: Sequence[str], when: str | None) -> Outputs:
        values, choices = spec.dtypes["T"][0], Choices()

        def run(infos: Sequence[TensorInfo], attrs: Mapping[str, Any]) -> tuple[Tensor, ...]:
            require_room(self._reference, infos, attrs)
            if not is_float(values) and set(storage) == {"dense"}:
                inputs = [ChoosingArray.of(np.zeros(info.shape, info.dtype), choices) for info in infos]
                if_followed(lambda: apply(self._reference, inputs, attrs))
            return self._run(infos, list(attrs.values()))

        results = first_working(spec, storage, when, run)
        # Positions among integers keep their own type, as those among floats do.
        is_position = [
            bool(choices.rankings) and dtype_name(result.dtype) == "int64" != values for result in results
        ]
        described = (
            (storage_of(result), "int64" if keeps else _output_dtype(result, values))
            for result, keeps in zip(results, is_position, strict=True)
        )
        return dict(zip(output_names(len(results)), described, strict=True))

    def shape(self, output: int, *arguments: Any) -> Shape:
        """From the inputs' `TensorInfo`s, then the attributes."""
        if arguments not in self._shapes:
            count = len(arguments) - len(self._attributes)
            self._shapes[arguments] = self._shapes_for(arguments[:count], arguments[count:])
        return self._shapes[arguments][output]

    def _shapes_for(self, infos: Sequence[TensorInfo], values: Sequence[Any]) -> list[Shape]:
        """NumPy itself decides what an empty tensor does, and says what is wrong with a call."""
        attrs = dict(zip(self._attributes, values, strict=True))
        is_dense = all(info.stype == "dense" and info.size for info in infos)
        if is_dense and any(is_float(info.dtype) for info in infos):
            found = if_followed(lambda: dry_run(self._reference, infos, attrs, Meter())[0])
            if found is not None:
                return [np.shape(result) for result in found]
        return [tuple(result.shape) for result in self._run(infos, values)]

    def _run(self, infos: Sequence[TensorInfo], values: Sequence[Any]) -> tuple[Tensor, ...]:
        inputs = [zeros(info.stype, info.shape, compute_dtype(info.dtype).name) for info in infos]
        attrs = dict(zip(self._attributes, values, strict=True))
        try:
            results = apply(self._reference, inputs, attrs)
        except Exception as error:
            # NumPy has no maximum of nothing, for one. Such a call is then not made.
            if any(info.size == 0 for info in infos):
                raise OperatorError("the reference takes no such empty tensor") from None
            found = ", ".join(shape_text(info.shape) for info in infos)
            found += "".join(f", {name}={value!r}" for name, value in attrs.items())
            hint = "It is called with NumPy arrays. If it needs longer axes, say so with `when`."
            if any(map(is_sparse, inputs)):
                hint = "It gets a sparse input as a container such as Csr, which `.to_dense()` converts."
            raise InputError(
                f"the reference failed on zeros of shapes {found}: {describe(error)}\n  {hint}"
            ) from error
        for result in results:
            if not (is_sparse(result) or isinstance(result, np.ndarray | np.generic)):
                kind = f"{type(result).__module__}.{type(result).__name__}".removeprefix("builtins.")
                raise InputError(f"the reference returned a {kind}; write it in NumPy, and return arrays")
        return results


def _output_dtype(result: Tensor, values: str) -> str:
    """A result has the type of the values, unless it is an index that was found from floats."""
    dtype = dtype_name(result.dtype)
    if dtype not in DTYPES:
        raise InputError(f"the reference returns {dtype}; convert that to one of {', '.join(DTYPES)}")
    return "T" if kind_of(dtype) == kind_of(values) else dtype
