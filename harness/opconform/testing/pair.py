"""A kernel and its reference, made ready for a check from what the caller of `assert_conforms` gave."""

import sys
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from opconform.backend.plugin import claimed_dtypes
from opconform.cases.case import Case
from opconform.check.examiner import Examiner
from opconform.errors import InputError
from opconform.judge.verdict import Verdict
from opconform.tensors.containers import Tensor
from opconform.testing.arguments import Arguments, Bound, Function
from opconform.testing.example import Example
from opconform.testing.improvising import Sketch, improvised

if TYPE_CHECKING:
    from opconform.torch_references.kernel import TorchKernel


@dataclass(frozen=True)
class Request:
    """The caller's own words."""

    kernel: Function
    reference: Function
    inputs: Mapping[str, Any] | None
    example: Example | None
    attrs: Mapping[str, Any]
    dtypes: tuple[str, ...] | None
    storage: Sequence[str] | None
    when: str | None
    non_finite: str
    contiguous: bool
    backward: bool | None
    options: dict[str, Any]

    @property
    def names(self) -> list[str]:
        """Of the call's arrays."""
        return list(self.example.arrays if self.example else self.inputs or ())

    def arguments_for(self, function: Function) -> Arguments:
        if self.example is None:
            return Arguments.of_arrays(len(self.names))
        return self.example.arguments_for(function, self.reference)

    def bound(self, function: Function) -> Function:
        arguments = self.arguments_for(function)
        return function if arguments == Arguments.of_arrays(len(self.names)) else Bound(function, arguments)

    def sketch(self, reference: Function, dtype: str = "float32") -> Sketch:
        """`dtype` is that of the values where the caller has named none."""
        inputs, example = self.inputs or {}, self.example
        described = (
            {name: example.described(name, inputs.get(name)) for name in self.names} if example else inputs
        )
        dtypes = self.dtypes or claimed_dtypes([example.dtype if example else dtype])
        storage = self.storage or ["dense"] * len(described)
        return Sketch(reference, described, self.attrs, dtypes, storage, self.when, self.non_finite)

    def differentiable(self, floats: Sequence[str]) -> tuple[str, ...]:
        """The arrays whose gradients are checked, given those that could have one."""
        asked = self.example.differentiable if self.example else ()
        return () if self.backward is False else asked or (tuple(floats) if self.backward else ())


@dataclass(frozen=True)
class Pair:
    sketch: Sketch
    kernel: Function
    backward_kernel: Function | None
    example: Example | None
    options: dict[str, Any]
    """For the `Backend`."""
    contiguous: bool
    is_torch: bool = False
    """Whether the reference is."""
    rounds_steps: bool = False
    """Whether the reference has steps in a 16-bit type, at which eager torch rounds."""
    accepts: Callable[[Sequence[Tensor], Mapping[str, Any]], bool] | None = None
    """Whether the reference takes these inputs, if it may refuse some for their values."""
    unused: Sequence[str] = ()
    """The tensors of a case that the user's functions never see."""
    notes: Sequence[str] = ()
    """What a pass does not cover."""
    program: Callable[[Case, Verdict, Examiner], str | None] | None = None
    """Writes a program that reproduces a failure."""
    explain: Callable[[Case, Verdict, Examiner], str | None] | None = None
    """Finds one more note on a failure."""
    torch_kernel: "TorchKernel | None" = None
    """How the arguments and results of a torch function map to the operator's, if either side is torch's."""


def paired(request: Request) -> Pair:
    """The reference is first taken to be written in the example's library, or else in NumPy."""
    if not request.names:
        raise TypeError(
            'give an operator\'s name, or a function with inputs such as {"x": "n w", "weight": "w"}, '
            "or with an example"
        )
    if request.storage and len(request.storage) != len(request.names):
        raise TypeError(f"give one storage type for each of {', '.join(request.names)}")
    if "torch" not in sys.modules or set(request.storage or ["dense"]) != {"dense"}:
        return _numpy_pair(request)
    is_module = isinstance(request.reference, sys.modules["torch"].nn.Module)
    is_likely = is_module or (request.example and request.example.options["arrays"] == "torch")
    numpy_error = None if is_likely else _numpy_error(request)
    # It may be torch's if it raised on NumPy's arrays, or made a tensor of them.
    if not (is_likely or (numpy_error and (numpy_error.__cause__ or "torch.Tensor" in str(numpy_error)))):
        return _numpy_pair(request)
    from opconform.torch_references.pairing import torch_pair
    from opconform.torch_references.probing import ReferenceFailed

    try:
        return torch_pair(request)
    except ReferenceFailed as error:
        # If it works in neither, the error is that of the library whose arrays it at least takes.
        seems_torch = numpy_error and _is_about_types(numpy_error) and not _is_about_types(error)
        if is_module or seems_torch or (is_likely and _numpy_error(request)):
            raise
    return _numpy_pair(request)


def _numpy_error(request: Request) -> InputError | None:
    try:
        with improvised(request.sketch(request.bound(request.reference))):
            return None
    except InputError as error:
        return error


def _is_about_types(error: InputError) -> bool:
    return isinstance(error.__cause__, TypeError | AttributeError)


def _numpy_pair(request: Request) -> Pair:
    sketch, example = request.sketch(request.bound(request.reference)), request.example
    options = (example.options if example else {}) | request.options
    pair = Pair(sketch, request.bound(request.kernel), None, example, options, request.contiguous)
    if options.get("arrays") == "torch" and (example or request.backward):
        from opconform.torch_references.pairing import with_torch_kernel

        return with_torch_kernel(pair, request)
    if request.backward:
        raise InputError("backward=True needs a torch kernel, whose gradients autograd can take")
    return pair
