"""A torch function or module as a reference that takes NumPy's arrays, or any that stand in for them."""

from collections import deque
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import lru_cache, partial
from typing import Any

import numpy as np
import torch

from opconform.aten import Run
from opconform.aten.graph import Result
from opconform.aten.numbers import is_real
from opconform.definitions.estimates import plain
from opconform.errors import InputError, OperatorError
from opconform.judge.bounds.estimate import Estimate
from opconform.spec.functions import describe
from opconform.tensors.containers import Array, Shape
from opconform.tensors.dtypes import dtype_name
from opconform.testing.arguments import Arguments, Function, name_of
from opconform.torch_references.recorder import Constants
from opconform.torch_references.state import attributes_kept, is_module, state_of
from opconform.torch_references.symbolic import Tensor, torch_dtype_name
from opconform.torch_references.tracing import Trace, trace
from opconform.tracing import NoRule
from opconform.tracing.dry_run import TooMuchWork, nothing
from opconform.tracing.stand_in import centre, freed

_KEPT_TRACES = 256
Attributes = tuple[tuple[str, Any], ...]


@dataclass(eq=False)
class TracedReference:
    """Its inputs are the call's arrays, then the module's tensors in `state`, then any that it ignores.

    It is traced once for each set of shapes. One that asks for the values of floats is traced in every call.
    """

    function: Function
    arguments: Arguments
    count: int
    """Of the call's arrays."""
    state: Sequence[str]
    dtypes: Sequence[str]
    """Of each input, or T."""
    own_dtype: str
    """What T is in the example. The module's other tensors of this type follow T too."""
    usual_dtype: str
    """What T is taken to be for arrays that do not tell, which are those that nothing rounds."""
    example: Sequence[Array]
    """The inputs of a call that works."""
    written: Sequence[int] = ()
    """The inputs whose last content is an output, after those that are returned."""
    wrt: Sequence[int] = ()
    _constants: Constants = field(default_factory=dict)

    def __post_init__(self) -> None:
        self.__name__ = name_of(self.function)
        self._planned = lru_cache(_KEPT_TRACES)(self._plan)
        self._steered: deque[tuple[object, dict[int, Array], Trace]] = deque(maxlen=_KEPT_TRACES)
        """Traces that hold for some values of integer inputs, such as a mask or offsets."""
        self._fixed_state = lru_cache(self._state_in)

    def __call__(self, *arrays: Array, **attrs: Any) -> tuple[Array, ...]:
        run, found = self._started(arrays, (), attrs)
        with _refusing(IndexError):
            return run.outputs(found.forward(self.written))

    def backward(self, *arrays: Array, wrt: Sequence[int], **attrs: Any) -> tuple[Array | None, ...]:
        """From the outputs' gradients and then the inputs, to the gradient of each input in `wrt`."""
        seeds, inputs = arrays[: -len(self.dtypes)], arrays[-len(self.dtypes) :]
        run, found = self._started(inputs, seeds, attrs)
        with _refusing(IndexError):
            gradients = dict(zip(wrt, run.outputs(found.backward(wrt)), strict=True))
        # Right ways to write one derivative disagree on NaN and the infinities, unless those are a mask.
        if run.numbers.arithmetic and not (
            all(np.isfinite(plain(x)).all() for x in seeds) and all((plain(x) < np.inf).all() for x in inputs)
        ):
            run.numbers.arithmetic.journal.meets_extremes = True
        gradients = {at: freed(x, ~np.isfinite(plain(x))) for at, x in gradients.items()}
        return tuple(gradients.get(at) for at in range(len(inputs)))

    def planned(
        self, shapes: Sequence[Shape], dtype: str, attrs: Mapping[str, Any], backward: bool = False
    ) -> Trace:
        """If the reference asks for values, they are the example's where those fit, and else zeros."""
        return self._planned(tuple(map(tuple, shapes)), dtype, plain_attributes(attrs), backward)

    def _plan(self, shapes: Sequence[Shape], dtype: str, attrs: Attributes, backward: bool) -> Trace:
        pairs = zip(self.example, shapes, strict=True)
        run = Run([x if x.shape == shape else nothing(shape, x.dtype) for x, shape in pairs])
        return self.trace(shapes, dtype, attrs, backward, run=run)

    def _started(
        self, inputs: Sequence[Array], seeds: Sequence[Array], attrs: Mapping[str, Any]
    ) -> tuple[Run, Trace]:
        key = tuple(np.shape(x) for x in inputs), self._dtype_of(inputs), plain_attributes(attrs), bool(seeds)
        run = Run([*inputs, *seeds])
        with _refusing():
            planned = self._planned(*key)
            # A dry run or a survey shows what the formula is like, and any one way through it will do.
            if not planned.read_inputs or not isinstance(run.numbers.like, Estimate | None):
                return run, planned
            found = self._steered_by(run, key)
        own, wanted = (
            [value.result for value in one.forward(self.written).outputs] for one in (found, planned)
        )
        if own != wanted:
            raise OperatorError("the reference's results have other shapes for these values")
        return run, found

    def _steered_by(self, run: Run, key: tuple[Any, ...]) -> Trace:
        for own_key, integers, found in reversed(self._steered):
            if own_key == key and all(np.array_equal(run.inputs[at], x) for at, x in integers.items()):
                return found
        found = self.trace(*key, run=run)
        # What floats decide has to be asked of each run, since rounding may leave it open.
        if all(run.inputs[at].dtype.kind in "iub" for at in found.read_inputs):
            self._steered.append((key, {at: np.array(run.inputs[at]) for at in found.read_inputs}, found))
        return found

    def trace(
        self, shapes: Sequence[Shape], dtype: str, attrs: Attributes, backward: bool = False, **options: Any
    ) -> Trace:
        inputs = [
            Result(shape, dtype if own == "T" else own)
            for shape, own in zip(shapes, self.dtypes, strict=True)
        ]
        call = partial(self._call, self._fixed_state(dtype), dict(attrs))
        if backward:
            options |= {"wrt": self.wrt, "written": self.written}
        return trace(call, inputs, self._constants, **options)

    def _dtype_of(self, arrays: Sequence[Array]) -> str:
        if not is_real(self.usual_dtype) and "T" in self.dtypes:
            return dtype_name(arrays[self.dtypes.index("T")].dtype)
        return next((dtype_name(x.dtype) for x in arrays if isinstance(x, Estimate)), self.usual_dtype)

    def _state_in(self, dtype: str) -> dict[str, Tensor]:
        """The module's tensors that are no inputs."""
        return {
            name: x.detach().to(
                "cpu", getattr(torch, dtype) if torch_dtype_name(x.dtype) == self.own_dtype else None
            )
            for name, x in state_of(self.function).items()
            if name not in self.state
        }

    def _call(self, fixed: Mapping[str, Tensor], attrs: Mapping[str, Any], tensors: list[Tensor]) -> Any:
        positional, keywords = self.arguments.filled(tensors)
        if is_module(self.function):
            state = {**fixed, **dict(zip(self.state, tensors[self.count :], strict=False))}
            with attributes_kept(self.function):
                result = torch.func.functional_call(self.function, state, positional, {**keywords, **attrs})
            # A module may also update a buffer by assigning to it.
            tensors[self.count : self.count + len(self.state)] = [state[name] for name in self.state]
        else:
            result = self.function(*positional, **keywords, **attrs)
        return result


def plain_attributes(attrs: Mapping[str, Any]) -> Attributes:
    return tuple((name, float(centre(x)) if isinstance(x, Estimate) else x) for name, x in attrs.items())


@contextmanager
def _refusing(kind: type[Exception] = Exception) -> Iterator[None]:
    """A call on which torch would raise is no case."""
    try:
        yield
    except (InputError, NoRule, MemoryError, TooMuchWork):
        raise
    except kind as error:
        raise OperatorError(f"the reference refuses the call: {describe(error)}") from None
