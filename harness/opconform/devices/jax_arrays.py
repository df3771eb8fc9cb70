"""JAX's arrays, on the CPU or on a GPU."""

import os
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from functools import cached_property, partial
from typing import Any

import numpy as np

from opconform.devices.device import CallDtypes, ImmutableDevice
from opconform.errors import Unavailable
from opconform.tensors.containers import Array, arrays_of

_CASES_TO_KEEP = 200
DONATION = "was donated, so its caller can no longer use it; check the function without donate_argnums"


def is_donated(array: Array) -> bool:
    return hasattr(array, "is_deleted") and bool(array.is_deleted())


class _JaxDevice(ImmutableDevice):
    library = "JAX"
    platform: str
    _cases = 0

    def open(self) -> None:
        # By default each process takes most of a card, and a second worker would find none of it left.
        os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
        try:
            self.name = str(self._place.device_kind)
        except RuntimeError as error:
            raise Unavailable(f"JAX cannot use a {self.platform} device ({error}). {self.needs}") from None

    @cached_property
    def _place(self) -> Any:
        return self._module.devices(self.platform)[0]

    def upload(self, array: np.ndarray[Any, Any]) -> Array:
        return self.adopt(np.array(array, order="C"))

    def adopt(self, array: np.ndarray[Any, Any]) -> Array:
        """On the CPU it keeps the memory of an aligned array, which must not be written to again."""
        with self._module.enable_x64(True):
            return self._module.device_put(array, self._place).block_until_ready()

    def download(self, array: Array) -> np.ndarray[Any, Any]:
        if not isinstance(array, self._module.Array):
            raise TypeError(f"a {type(array).__module__}.{type(array).__name__} is not a jax.Array")
        if is_donated(array):
            raise TypeError(f"an array {DONATION}")
        if (platform := next(iter(array.devices())).platform) != self._place.platform:
            raise TypeError(f"it is on the device '{platform}', not on '{self._place.platform}'")
        return np.asarray(array)

    def tidy(self) -> None:
        """JAX keeps the program of every shape, which would add up to the worker's limit on memory."""
        self._cases += 1
        if self._cases % _CASES_TO_KEEP == 0:
            self._module.clear_caches()

    def running(self, kernel: Callable[[], Any], dtypes: CallDtypes) -> Callable[[], Any]:
        jax, place, widened = self._module, self._place, self._widening(dtypes)

        def run() -> Any:
            with jax.default_device(place), widened():
                returned = kernel()
            # JAX returns before the work is done.
            for tensor in returned if isinstance(returned, tuple | list) else (returned,):
                jax.block_until_ready(arrays_of(tensor))
            return returned

        return run

    def _widening(self, dtypes: CallDtypes) -> Callable[[], AbstractContextManager[Any]]:
        """JAX narrows 64-bit types unless it is told not to, and telling it also widens its defaults.

        Then `jnp.zeros(n)` is float64, which breaks most float32 kernels. So each call gets what it needs.
        """
        if "float64" in dtypes.inputs or dtypes.results & {"float64", "int64"}:
            return partial(self._module.enable_x64, True)
        return self._keeping_int64 if "int64" in dtypes.inputs else nullcontext

    @contextmanager
    def _keeping_int64(self) -> Iterator[None]:
        config = self._module.config
        before = config.jax_explicit_x64_dtypes
        config.update("jax_explicit_x64_dtypes", "allow")
        try:
            yield
        finally:
            config.update("jax_explicit_x64_dtypes", before)


class JaxCpu(_JaxDevice):
    needs = "Install it with pip install jax"
    platform = "cpu"
    on_host = True
    flushes_to_zero = True

    def open(self) -> None:
        super().open()
        # Threads that first started under a huge case's limit on address space could end the process.
        (self.upload(np.ones(2, np.float32)) + 1).block_until_ready()


class JaxCuda(_JaxDevice):
    name = platform = "cuda"
    needs = "It needs an NVIDIA GPU, and JAX with CUDA: pip install 'jax[cuda13]'"
