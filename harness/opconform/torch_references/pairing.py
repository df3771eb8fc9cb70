"""Making a torch reference and its kernel ready for a check."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from opconform.errors import InputError
from opconform.spec.plan import info_of
from opconform.tensors.dtypes import is_float, is_narrow
from opconform.testing.arguments import Arguments, Bound, Function, returned_items, signature_of
from opconform.testing.example import input_name
from opconform.testing.pair import Pair, Request
from opconform.testing.probing import output_names, require_room
from opconform.torch_references.eager import EagerReference
from opconform.torch_references.first_call import FirstCall, first_call
from opconform.torch_references.inputs import Inputs, dtype_word
from opconform.torch_references.kernel import TorchKernel
from opconform.torch_references.lengths import length_clauses
from opconform.torch_references.probing import TracedProbe, explaining
from opconform.torch_references.program import ProgramWriter
from opconform.torch_references.reference import TracedReference
from opconform.torch_references.replacement import replacement
from opconform.torch_references.state import Holder, is_module
from opconform.torch_references.timed import TimedKernel


def torch_pair(request: Request) -> Pair:
    """Raises `ReferenceFailed` if the reference does not work on torch's tensors."""
    first = first_call(request)
    inputs = Inputs.of(request, first)
    options = (request.example.options if request.example else {"arrays": "torch"}) | request.options
    names, dtypes = list(inputs.arrays), request.dtypes or (inputs.dtype,)
    reference = TracedReference(
        request.reference,
        request.arguments_for(request.reference),
        len(first.arrays),
        state=[one.name for one in inputs.drawn],
        dtypes=list(map(dtype_word, inputs.described.values())),
        own_dtype=inputs.own_dtype,
        usual_dtype=dtypes[0],
        example=list(inputs.arrays.values()),
        written=inputs.written,
        wrt=_differentiable(request, first, inputs, options),
    )
    outputs = output_names(len(first.trace.returned))
    outputs += [input_name([names[at], "after"], names) for at in inputs.written]
    probe = TracedProbe(reference, list(request.attrs), outputs)
    kernel = _kernel(request, first, inputs, reference)
    sketch = replace(
        request.sketch(reference),
        inputs=inputs.described,
        dtypes=dtypes,
        storage=["dense"] * len(names),
        probe=probe,
        differentiable=tuple(names[at] for at in reference.wrt),
        backward=reference.backward,
        equivalents=_eager_forms(first, reference, kernel, probe),
    )
    clauses = length_clauses(
        sketch, list(inputs.arrays.values()), first.attrs, partial(probe.takes, attrs=first.attrs)
    )
    if clauses:
        sketch = replace(sketch, when=" and ".join([*clauses, *[f"({sketch.when})"] * bool(sketch.when)]))
    is_torch_kernel, flows = options["arrays"] == "torch", kernel.differentiable or ()
    may_refuse = bool(first.trace.read_inputs) or any(x.dtype.kind in "iu" for x in first.arrays)
    return Pair(
        sketch,
        kernel.forward if is_torch_kernel else partial(_other_kernel, kernel),
        kernel.backward if reference.wrt else None,
        request.example and replace(request.example, arrays=inputs.arrays),
        options,
        kernel.contiguous,
        is_torch=True,
        rounds_steps=any(map(is_narrow, [*dtypes, *first.real_dtypes])),
        accepts=probe.accepts if may_refuse else None,
        unused=[
            *filter(None, [inputs.unused]),
            *(f"{outputs[at]}_grad" for at, own in enumerate(flows) if not own),
        ],
        notes=_notes(request, first, clauses),
        program=ProgramWriter(request, kernel, list(first.trace.returned), reference)
        if is_torch_kernel
        else None,
        torch_kernel=kernel,
    )


def with_torch_kernel(pair: Pair, request: Request) -> Pair:
    """For a NumPy reference. Its gradients are derived."""
    values = [name for name, one in pair.sketch.inputs.items() if dtype_word(one) == "T"]
    differentiable = request.differentiable(values)
    if other := [name for name in differentiable if name not in values]:
        raise InputError(
            f"a NumPy reference has gradients only in the values' own type, and {other[0]} has another"
        )
    wrt = [request.names.index(name) for name in differentiable]
    kernel = TorchKernel(
        request.kernel,
        _fitting_arguments(request),
        len(request.names),
        wrt=wrt,
        contiguous=request.contiguous,
    )
    return replace(
        pair,
        sketch=replace(pair.sketch, differentiable=differentiable),
        kernel=kernel.forward,
        backward_kernel=kernel.backward if wrt else None,
        program=ProgramWriter(request, kernel, None, None),
        torch_kernel=kernel,
    )


def timed_kernels(pair: Pair, request: Request, arrays: Any) -> tuple[Function, Function | None, bool]:
    """The request's kernel, forward and backward, for a benchmark, and whether those prepare calls."""
    assert pair.torch_kernel is not None
    like = replace(pair.torch_kernel, arguments=_fitting_arguments(request))
    drawn = [holders[0].name for holders in like.state]
    kernel = replacement(like, drawn, request.reference, request.kernel)
    if arrays != "torch":
        return partial(_other_kernel, kernel), None, False
    return TimedKernel(kernel).forward, TimedKernel(kernel).backward, True


def _kernel(request: Request, first: FirstCall, inputs: Inputs, reference: TracedReference) -> TorchKernel:
    shapes, flows = [x.shape for x in inputs.arrays.values()], None
    require_room(reference, list(map(info_of, inputs.arrays.values())), first.attrs)
    if reference.wrt:
        with explaining(shapes):
            flows = reference.planned(
                shapes, reference.usual_dtype, first.attrs, backward=True
            ).differentiable
    buffers = [one for one in inputs.shared if not one.is_parameter]
    return TorchKernel(
        request.kernel,
        _fitting_arguments(request),
        reference.count,
        state=[[Holder(one.kernel_name)] for one in inputs.drawn],
        given_state={one.kernel_name: first.state[one.name].detach().clone() for one in buffers},
        own_dtype=inputs.own_dtype,
        leading=reference.dtypes.index("T"),
        written=inputs.written,
        shared=first.trace.shared,
        wrt=reference.wrt,
        differentiable=flows,
        contiguous=request.contiguous or not first.takes_strides,
        has_unused_input=bool(inputs.unused),
    )


def _eager_forms(
    first: FirstCall, reference: TracedReference, kernel: TorchKernel, probe: TracedProbe
) -> tuple[Function, Function] | None:
    """None if running the reference would change the caller's tensors."""
    if first.trace.has_side_effects:
        return None
    # What the module updates is put back afterwards.
    updated = {
        name: x.detach().clone()
        for name, x in first.state.items()
        if first.position(name) in first.trace.written
    }
    runner = replace(
        kernel,
        function=reference.function,
        arguments=reference.arguments,
        state=[[Holder(name)] for name in reference.state],
        given_state=updated,
    )
    eager = EagerReference(reference, runner, first.device, partial(probe.output_dtypes, attrs=first.attrs))
    return eager.forward, eager.backward


def _differentiable(
    request: Request, first: FirstCall, inputs: Inputs, options: Mapping[str, Any]
) -> list[int]:
    own = request.differentiable([name for name in request.names if is_float(inputs.arrays[name].dtype)])
    if not (own or request.backward):
        return []
    if options["arrays"] != "torch":
        raise InputError("backward=True needs a torch kernel, whose gradients autograd can take")
    state = enumerate(inputs.drawn, len(request.names))
    learned = [at for at, one in state if first.state[one.name].requires_grad]
    if not (own or learned):
        raise InputError("backward=True, but no input or shared parameter can have a gradient")
    return [*map(request.names.index, own), *learned]


def _notes(request: Request, first: FirstCall, clauses: Sequence[str]) -> list[str]:
    notes = [
        f"The returned {kind} is no tensor, and was not judged." for kind in dict.fromkeys(first.trace.others)
    ]
    if first.state and not is_module(request.kernel):
        notes.append("The reference's parameters kept their values, since the kernel is no module.")
    if not (first.takes_strides or request.contiguous):
        notes.append("Inputs were contiguous, since the reference takes no others.")
    if clauses:
        notes.append(f"Lengths kept to what the reference takes: {', '.join(clauses)}.")
    return notes


def _fitting_arguments(request: Request) -> Arguments:
    arguments = request.arguments_for(request.kernel)
    try:
        if signature := signature_of(request.kernel):
            signature.bind(*arguments.positional, **arguments.keywords, **request.attrs)
    except TypeError as error:
        raise TypeError(f"the kernel does not fit: {error}. It is called as the reference is") from None
    return arguments


def _other_kernel(like: TorchKernel, *arrays: Any, **attrs: Any) -> Any:
    """A kernel of another library, with the outputs of a torch reference."""
    own = [x.copy() if at in like.written else x for at, x in enumerate(arrays)]
    returned = [x for _, x in returned_items(Bound(like.function, like.arguments)(*own, **attrs))]
    outputs = [x.copy() if at in like.shared else x for at, x in enumerate(returned)]
    outputs += [own[at] for at in like.written]
    return outputs[0] if len(outputs) == 1 else tuple(outputs)
