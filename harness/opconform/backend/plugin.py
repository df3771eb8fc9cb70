"""The plug-in interface: a backend is a name and some kernels."""

import inspect
import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from types import ModuleType
from typing import Any, TypeVar

from opconform.backend.conventions import Convention
from opconform.devices.device import Device, ImmutableDevice, LibraryDevice
from opconform.devices.libraries import device_for, fitted_to
from opconform.errors import InputError, suggestion
from opconform.tensors.containers import STORAGE_TYPES, storage_name
from opconform.tensors.dtypes import dtype_name

REQUESTS = ("write", "inplace", "add", "null")

Function = TypeVar("Function", bound=Callable[..., Any])


@dataclass(frozen=True)
class Claim:
    """The calls that one kernel serves. It is plain data, so it can leave the worker."""

    number: int
    """The kernel's place in its backend."""
    op: str
    storage: tuple[str, ...]
    dtypes: tuple[tuple[str | int | None, tuple[str, ...]], ...]
    """Pairs of an input (by name, by position, or None for the values) and the types it may have."""
    contiguous: bool
    takes_out: bool
    requests: tuple[str, ...]
    when: str | None
    serves_fallback: bool
    function: str
    prepares: bool = False
    validates: bool = False
    gaps: tuple[int, ...] = ()
    """Once it is resolved for a call that skips inputs: the positions at which the kernel gets None."""


class Backend:
    """A named set of kernels. docs/backends.md explains each argument."""

    def __init__(
        self,
        name: str,
        *,
        arrays: str | ModuleType = "numpy",
        device: Device | str | None = None,
        emulated: bool = False,
        flush_to_zero: bool = False,
        ulps: Mapping[str, float] | None = None,
        known_failures: str | os.PathLike[str] | None = None,
        probe: Callable[[], object] | None = None,
        setup: Callable[[], object] | None = None,
        conventions: Iterable[Convention] = (),
        wrap: Callable[[Any], Any] | None = None,
        unwrap: Callable[[Any], Any] | None = None,
    ) -> None:
        if not isinstance(name, str) or not name.strip():
            raise ValueError(f"a backend's name is a non-empty string, not {name!r}")
        if ulps is not None and not isinstance(ulps, Mapping):
            raise TypeError("ulps maps function names to budgets, such as {'exp': 8}")
        if (wrap is None) != (unwrap is None):
            raise TypeError("give both `wrap` and `unwrap`, or neither")
        self.conventions = list(conventions)
        if not all(isinstance(convention, Convention) for convention in self.conventions):
            raise TypeError("conventions is a list of opconform.Convention")
        self.name = name
        self.device = device_for(arrays, device)
        self._place = device
        self.emulated = emulated
        self.flush_to_zero = flush_to_zero
        self.ulps = {str(function): float(budget) for function, budget in (ulps or {}).items()}
        self.known_failures = None if known_failures is None else os.fspath(known_failures)
        self._conversion = (wrap, unwrap) if wrap and unwrap else None
        self._probe = probe
        self._setup = setup
        self._is_loaded = False
        self._claims: list[Claim] = []
        self._functions: list[Callable[..., Any]] = []

    def __repr__(self) -> str:
        return f"Backend({self.name!r})"

    def kernel(
        self,
        op: str,
        *storage: str,
        dtypes: Iterable[Any] | Mapping[str, Iterable[Any]] | None = None,
        contiguous: bool = False,
        requests: Iterable[str] | None = None,
        when: str | None = None,
        serves_fallback: bool = False,
        prepares: bool = False,
        validates: bool = False,
    ) -> Callable[[Function], Function]:
        """Register the decorated function for `op`, given one storage type per input."""
        if not isinstance(op, str) or not storage:
            raise TypeError("write @backend.kernel(operator, storage type of each input)")

        def register(function: Function) -> Function:
            takes_out = _takes_out(function)
            claim = Claim(
                number=len(self._claims),
                op=op,
                storage=_storage_claim(storage),
                dtypes=_dtype_claim(dtypes),
                contiguous=contiguous,
                takes_out=takes_out,
                requests=_request_claim(requests, takes_out),
                when=when,
                serves_fallback=serves_fallback,
                function=getattr(function, "__name__", type(function).__name__),
                prepares=prepares,
                validates=validates,
            )
            self._claims.append(claim)
            self._functions.append(function)
            return function

        return register


def probe(backend: Backend) -> None:
    """Raise `Unavailable` if the backend cannot run here, without loading its kernels."""
    if not backend._is_loaded:
        backend.device = fitted_to(backend._functions, backend.device, backend._place)
    if isinstance(backend.device, LibraryDevice):
        backend.device.probe()
    if backend._probe:
        backend._probe()


def claims_of(backend: Backend) -> Sequence[Claim]:
    """The claims of all its kernels, which are loaded on first use."""
    if not backend._is_loaded:
        probe(backend)
        if isinstance(backend.device, LibraryDevice):
            backend.device.open()
            backend.flush_to_zero |= backend.device.flushes_to_zero
            backend.emulated |= backend.device.is_emulated
        if backend._setup:
            backend._setup()
        if isinstance(backend.device, ImmutableDevice) and any(claim.takes_out for claim in backend._claims):
            library = backend.device.library
            raise InputError(f"the arrays of {library} are immutable, so no kernel takes `out` and `req`")
        backend._is_loaded = True
    return backend._claims


def function_of(backend: Backend, claim_number: int) -> Callable[..., Any]:
    return backend._functions[claim_number]


def conversion_of(backend: Backend) -> tuple[Callable[[Any], Any], Callable[[Any], Any]] | None:
    """Its `wrap` and `unwrap`, if its kernels take a library's own tensors."""
    return backend._conversion


def _takes_out(function: Callable[..., Any]) -> bool:
    try:
        parameters = inspect.signature(function).parameters
    except ValueError:  # A built-in function may have no signature.
        return False
    # A backward kernel may well call the saved forward output `out`, so `req` decides.
    if "req" in parameters and "out" not in parameters:
        raise TypeError("a kernel that takes `req` takes `out` too")
    return "req" in parameters


def _storage_claim(storage: Sequence[str]) -> tuple[str, ...]:
    known = (*STORAGE_TYPES, "any")
    claimed = []
    for position, word in enumerate(storage):
        if not isinstance(word, str):
            raise TypeError(f"give each storage type as its own string argument, not {word!r}")
        dots = "..." if word.endswith("...") and position == len(storage) - 1 else ""
        names = [storage_name(name.strip()) for name in word.removesuffix(dots).split("|")]
        for name in names:
            if name not in known:
                raise ValueError(f"unknown storage type '{name}'.{suggestion(name, known)}")
        claimed.append("|".join(names) + dots)
    return tuple(claimed)


def _dtype_claim(dtypes: Any) -> tuple[tuple[str | int | None, tuple[str, ...]], ...]:
    if dtypes is None:
        return ()
    if isinstance(dtypes, Mapping):
        return tuple((key, claimed_dtypes(entry)) for key, entry in dtypes.items())
    entries = list(dtypes) if _is_collection(dtypes) else [dtypes]
    if any(entry is None or _is_collection(entry) for entry in entries):
        return tuple((at, claimed_dtypes(entry)) for at, entry in enumerate(entries) if entry is not None)
    return ((None, claimed_dtypes(entries)),)


def _is_collection(value: Any) -> bool:
    return isinstance(value, Iterable) and not isinstance(value, str | type)


def claimed_dtypes(dtypes: Any) -> tuple[str, ...]:
    entries = dtypes if _is_collection(dtypes) else [dtypes]
    return tuple(map(_claimed_dtype, entries))


def _claimed_dtype(dtype: Any) -> str:
    is_named = isinstance(dtype, str) or type(dtype).__module__ == "torch"
    return str(dtype).removeprefix("torch.") if is_named else dtype_name(dtype)


def _request_claim(requests: Iterable[str] | None, takes_out: bool) -> tuple[str, ...]:
    if requests is None:
        return REQUESTS if takes_out else ("write",)
    claimed = (requests,) if isinstance(requests, str) else tuple(requests)
    for request in claimed:
        if request not in REQUESTS:
            raise ValueError(f"unknown write request {request!r}.{suggestion(request, REQUESTS)}")
        if request != "write" and not takes_out:
            raise TypeError(f"to serve '{request}' a kernel must take `out` and `req`")
    return claimed
