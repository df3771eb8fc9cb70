"""What torch itself gives for a reference, as one more result that a kernel may have.

torch has quirks that no formula shows: on the CPU, some of its 16-bit gradients accumulate in 16 bits.
A kernel that leaves such a step to torch agrees with its reference to the last bit, and must not fail.
"""

from collections.abc import Callable, Sequence
from contextlib import nullcontext
from dataclasses import dataclass
from typing import Any

from opconform.aten.numbers import is_real
from opconform.definitions.estimates import plain
from opconform.devices.libraries import to_host
from opconform.judge.bounds.estimate import Estimate
from opconform.tensors.containers import Array
from opconform.tensors.dtypes import dtype_name, is_narrow
from opconform.torch_references.kernel import TorchKernel
from opconform.torch_references.reference import TracedReference, plain_attributes
from opconform.torch_references.state import attributes_kept, is_module
from opconform.torch_references.symbolic import tensor_of


@dataclass(frozen=True, eq=False)
class EagerReference:
    traced: TracedReference
    runner: TorchKernel
    """The reference, to be called as a kernel is."""
    device: str
    output_dtypes: Callable[[str], Sequence[str]]
    """For the values' type."""

    def forward(self, *arrays: Array, **attrs: Any) -> tuple[Array, ...]:
        return self._results(self.runner.forward, arrays, attrs) or self.traced(*arrays, **attrs)

    def backward(self, *arrays: Array, **attrs: Any) -> tuple[Array | None, ...]:
        return self._results(self.runner.backward, arrays, attrs) or self.traced.backward(*arrays, **attrs)

    def _results(
        self, run: Callable[..., Any], arrays: Sequence[Array], attrs: dict[str, Any]
    ) -> tuple[Array, ...]:
        """The result is empty if torch cannot run the call, or if the caller asks for strictness."""
        like = next(x for x in arrays if isinstance(x, Estimate))
        dtype = dtype_name(like.dtype)
        dtypes = [dtype if own == "T" else own for own in self.traced.dtypes]
        dtypes = [*self.output_dtypes(dtype)[: len(arrays) - len(dtypes)], *dtypes]
        if not like.arithmetic.precision.stepwise and any(
            map(is_narrow, [*dtypes, *self.output_dtypes(dtype)])
        ):
            return ()
        function = self.runner.function
        try:
            tensors = [
                tensor_of(plain(x), own).to(self.device) for x, own in zip(arrays, dtypes, strict=True)
            ]
            with attributes_kept(function) if is_module(function) else nullcontext():
                results = run(*tensors, **dict(plain_attributes(attrs)))
        except Exception:
            return ()
        found = [
            x if x is None else to_host(x) for x in (results if isinstance(results, tuple) else [results])
        ]
        return tuple(
            like.lift(x, like.arithmetic).copy() if x is not None and is_real(dtype_name(x.dtype)) else x
            for x in found
        )
