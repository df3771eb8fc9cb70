"""The calling convention of kernels, shared by direct calls, checks and benchmarks."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

from opconform.backend.plugin import Backend, Claim, conversion_of, function_of
from opconform.devices.device import CallDtypes, Device, LibraryDevice
from opconform.tensors.containers import Tensor, arrays_of, is_sparse, storage_of, with_gaps
from opconform.tensors.dtypes import dtype_name
from opconform.tensors.memory import Tiling, Twin

Outputs = tuple[Tensor | None, ...]


@dataclass(frozen=True)
class Invocation:
    """A kernel and its arguments."""

    claim: Claim
    inputs: tuple[Tensor, ...]
    attrs: dict[str, Any]
    requests: tuple[str, ...]
    returns_tuple: bool
    result_dtypes: frozenset[str] = frozenset()


class MalformedResult(TypeError):
    """A kernel returned something other than its tensors."""


class KernelCall:
    """One call on tensors that are on the device. Of its three steps, a benchmark times `run`."""

    def __init__(self, backend: Backend, call: Invocation, inputs: Sequence[Tensor], outs: Outputs) -> None:
        self._call, self._outs = call, outs
        self._conversion = conversion_of(backend)
        running = _running_on(backend.device, call)
        if self._conversion:
            # One tensor in two places must stay one object.
            distinct = {id(tensor): tensor for tensor in (*inputs, *outs) if tensor is not None}
            wrapped = {key: running(partial(self._conversion[0], one))() for key, one in distinct.items()}
            inputs = [wrapped[id(tensor)] for tensor in inputs]
            outs = tuple(wrapped.get(id(out)) for out in outs)
        self._given_outs = outs
        inputs = with_gaps(inputs, call.claim.gaps)
        kernel = partial(function_of(backend, call.claim.number), *inputs, **call.attrs, **self._requests())
        work = running(kernel)() if call.claim.prepares else kernel
        if not callable(work):
            raise MalformedResult("a kernel that says prepares=True returns a function that does the work")
        self.run: Callable[[], Any] = running(work)

    def _requests(self) -> dict[str, Any]:
        call, outs = self._call, self._given_outs
        if not call.claim.takes_out:
            return {}
        if not call.returns_tuple:
            return {"out": outs[0], "req": call.requests[0]}
        return {"out": None if all(out is None for out in outs) else outs, "req": call.requests}

    def outputs(self, returned: Any) -> Outputs:
        """What `run` returned, as one entry per output however many there are."""
        entries = self._entries(returned)
        if not self._conversion:
            return entries
        unwrap = self._conversion[1]
        for out, given in zip(self._outs, self._given_outs, strict=True):
            if out is not None:
                _write_back(out, unwrap(given))
        return tuple(
            None if entry is None else out if entry is given else unwrap(entry)
            for entry, out, given in zip(entries, self._outs, self._given_outs, strict=True)
        )

    def _entries(self, returned: Any) -> Outputs:
        count = len(self._outs)
        if not self._call.returns_tuple:
            return (returned,)
        if returned is None and any(out is not None for out in self._outs):
            return (None,) * count
        if not isinstance(returned, tuple | list):
            raise MalformedResult(f"returned a {type(returned).__name__}, expected a tuple of {count}")
        if len(returned) != count:
            raise MalformedResult(f"returned {len(returned)} entries, expected a tuple of {count}")
        return tuple(returned)


def _running_on(device: Device, call: Invocation) -> Callable[[Callable[[], Any]], Callable[[], Any]]:
    if not isinstance(device, LibraryDevice):
        return lambda kernel: kernel
    inputs = frozenset(dtype_name(array.dtype) for tensor in call.inputs for array in arrays_of(tensor))
    return partial(device.running, dtypes=CallDtypes(inputs, call.result_dtypes))


def invoke(backend: Backend, call: Invocation, inputs: Sequence[Tensor], outs: Outputs) -> Outputs:
    prepared = KernelCall(backend, call, inputs, outs)
    return prepared.outputs(prepared.run())


def _write_back(out: Tensor, written: Tensor) -> None:
    """A library may have written to its own copy of `out`."""
    found, wanted = ((storage_of(tensor), tuple(tensor.shape)) for tensor in (written, out))
    if found != wanted:
        raise MalformedResult("turned `out` into a {} tensor of shape {}".format(*found))
    if is_sparse(out):
        out.__dict__.update(vars(written))
    else:
        out[...] = written


@dataclass(frozen=True)
class Trial:
    """One case, as a worker runs it."""

    call: Invocation
    input_names: tuple[str, ...]
    output_names: tuple[str, ...]
    outs: tuple[Tensor | int | None, ...]
    """For each output: the old content of `out`, the position of the input that it overwrites, or None."""
    layouts: dict[str, str]
    primer: Invocation | None
    """A call made first, on the same memory."""
    repeats: int
    result_bytes: tuple[int, ...]
    """Sizes that the kernel is likely to allocate."""
    frugal: bool
    """The shapes are huge, so an allocation in proportion to them should fail at once."""
    twin: Twin | None = None
    tiling: Tiling | None = None
    is_asked_for: bool = False
    """Whether the user chose its shapes. An interpreter then takes more time for it."""
