"""The loads and stores of one launch. The interpreter alone would follow any address into the process."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from triton._C.libtriton import interpreter as raw
from triton._C.libtriton import ir
from triton.runtime.interpreter import InterpreterBuilder, TensorHandle, interpreter_builder

from opconform.devices.triton_emulation.numbers import numpy_dtype
from opconform.devices.triton_emulation.state import KernelFault
from opconform.tensors.containers import Array


def _tensors_in(arguments: Sequence[Any]) -> Iterator[Any]:
    for argument in arguments:
        if isinstance(argument, tuple):
            yield from _tensors_in(argument)
        elif hasattr(argument, "untyped_storage"):
            yield argument
        elif hasattr(argument, "base"):  # A tensor descriptor, or a tensor that is reinterpreted.
            yield from _tensors_in([argument.base])


def _load(addresses: Array, dtype: Any) -> Array:
    bits = np.dtype(f"u{dtype.itemsize}")
    return raw.load(addresses, np.ones(len(addresses), bool), np.zeros(len(addresses), bits), bits).view(
        dtype
    )


def _store(addresses: Array, values: Array) -> None:
    raw.store(addresses, values.view(f"u{values.itemsize}"), np.ones(len(addresses), bool))


class LaunchMemory:
    def __init__(self, arguments: Sequence[Any], is_bounded: bool, is_deferred: bool) -> None:
        """`is_bounded` says that all pointers come from the arguments.

        With `is_deferred`, no program sees the stores of another, as if all ran at the same time.
        """
        storages = (tensor.untyped_storage() for tensor in _tensors_in(arguments))
        self._spans = {(one.data_ptr(), one.data_ptr() + one.nbytes()) for one in storages}
        self._is_bounded, self._is_deferred = is_bounded, is_deferred
        self._read: set[tuple[int, int] | None] = set()
        self._written: set[tuple[int, int] | None] = set()
        self._stored: list[Array] = []
        self._overwritten: list[tuple[Array, Array]] = []
        self._deferred: list[tuple[Array, Array]] = []

    def load(self, pointers: Any, mask: Any, other: Any, *_: Any, **__: Any) -> Any:
        dtype = pointers.get_element_ty()
        values = np.zeros(pointers.data.shape, numpy_dtype(dtype))
        if other is not None:
            values[...] = other.data
        active, addresses = self._checked("loads from", pointers, mask, self._read)
        values[active] = _load(addresses, values.dtype)
        return TensorHandle(values, dtype)

    def store(self, pointers: Any, value: Any, mask: Any, *_: Any, **__: Any) -> None:
        active, addresses = self._checked("stores to", pointers, mask, self._written)
        values = np.broadcast_to(value.data, active.shape)[active]
        values = values.astype(numpy_dtype(pointers.get_element_ty()), copy=False)
        self._stored.append(addresses)
        if self._is_deferred:
            self._overwritten.append((addresses, _load(addresses, values.dtype)))
            self._deferred.append((addresses, values))
        _store(addresses, values)

    def update(self, operation: Any, pointers: Any, value: Any, mask: Any, *order: Any) -> Any:
        active, addresses = self._checked("updates", pointers, mask, self._read, self._written)
        if operation != ir.ATOMIC_OP.FADD or value.data.itemsize != 2:
            return InterpreterBuilder.create_atomic_rmw(
                interpreter_builder, operation, pointers, value, mask, *order
            )
        # The interpreter has no sound sum of 16-bit floats.
        terms = np.broadcast_to(value.data, active.shape)[active]
        earlier, result = np.empty_like(terms), np.zeros(active.shape, terms.dtype)
        waiting = np.arange(len(terms))
        while len(waiting):
            firsts = np.unique(addresses[waiting], return_index=True)[1]
            turn, waiting = waiting[firsts], np.delete(waiting, firsts)
            earlier[turn] = _load(addresses[turn], terms.dtype)
            _store(addresses[turn], earlier[turn] + terms[turn])
        result[active] = earlier
        return TensorHandle(result, value.dtype.scalar)

    def exchange(self, pointers: Any, *rest: Any) -> Any:
        self._checked("updates", pointers, None, self._read, self._written)
        return InterpreterBuilder.create_atomic_cas(interpreter_builder, pointers, *rest)

    def end_program(self) -> None:
        while self._overwritten:
            _store(*self._overwritten.pop())

    def finish(self) -> bool:
        """Whether the result may depend on the order of the programs, or on an earlier launch."""
        for addresses, values in self._deferred:
            _store(addresses, values)
        stored = np.sort(np.concatenate(self._stored)) if self._stored else np.empty(0)
        return bool(self._read & self._written or (stored[1:] == stored[:-1]).any())

    def _checked(self, verb: str, pointers: Any, mask: Any, *records: set[Any]) -> tuple[Array, Array]:
        """The lanes that are on, and their addresses."""
        active = np.broadcast_to(True if mask is None else np.asarray(mask.data, bool), pointers.data.shape)
        addresses = pointers.data[active]
        if not addresses.size:
            return active, addresses
        size = numpy_dtype(pointers.get_element_ty()).itemsize
        low, high = int(addresses.min()), int(addresses.max()) + size
        span = next((span for span in self._spans if span[0] <= low and high <= span[1]), None)
        for record in records:
            record.update([span] if span else [None, *self._spans])
        if span is None and self._is_bounded:
            inside = np.zeros(len(addresses), bool)
            for start, end in self._spans:
                inside |= (start <= addresses) & (addresses + np.uint64(size) <= end)
            if not inside.all():
                raise KernelFault(
                    f"program {interpreter_builder.grid_idx} {verb} {np.count_nonzero(~inside):,} addresses "
                    "outside its tensors; a mask or an offset is wrong"
                )
        return active, addresses
