"""Running a planned call, with the dense fallback."""

import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cache, lru_cache, partial

import numpy as np

from opconform.backend.claims import ClaimIndex, Route
from opconform.backend.conventions import Convention, conformed
from opconform.backend.discovery import Source, load
from opconform.backend.hosting import run_on_host
from opconform.backend.invocation import Invocation, Outputs
from opconform.backend.locating import locate
from opconform.backend.plugin import Backend, Claim, claims_of
from opconform.calling.remote import RemoteBackend
from opconform.calling.requests import deliver, overlaps
from opconform.errors import FallbackWarning, Unsupported
from opconform.spec.catalog import Catalog, catalog
from opconform.spec.plan import Plan
from opconform.tensors.containers import Tensor, is_sparse, values_of
from opconform.tensors.convert import from_dense, on_pattern, to_dense


@cache
def _loaded(source: Source, specs: Catalog) -> Backend:
    """`specs` is in the key because a backend may register a kernel for each of them."""
    return load(source)


@cache
def _local(backend: Backend, kernels: int, specs: Catalog) -> "Dispatcher":
    """`kernels` is in the key because a kernel may be registered between two calls."""
    claims = ClaimIndex(claims_of(backend), specs)
    return Dispatcher(backend.name, claims, backend.conventions, partial(run_on_host, backend), backend)


_remotes: dict[tuple[Source, Catalog], RemoteBackend] = {}


@cache
def _remote(source: Source, specs: Catalog) -> "Dispatcher":
    # Threads that miss the cache together must still share one worker.
    remote = _remotes.setdefault((source, specs), RemoteBackend(source))
    about = remote.describe()
    return Dispatcher(source.label, ClaimIndex(about.claims, specs), about.conventions, remote.run)


_located = cache(locate)
_kernel, _route = lru_cache(maxsize=512)(ClaimIndex.kernel), lru_cache(maxsize=512)(ClaimIndex.route)


def backend_here(given: str) -> Backend | None:
    """The backend in this process, or None if it has an interpreter or an environment of its own."""
    source = _located(given)
    return None if source.python or source.environment else _loaded(source, catalog())


def dispatcher(backend: str | Backend) -> "Dispatcher":
    here = backend if isinstance(backend, Backend) else backend_here(str(backend))
    if here is None:
        return _remote(_located(str(backend)), catalog())
    return _local(here, len(claims_of(here)), catalog())


@dataclass
class Dispatcher:
    name: str
    claims: ClaimIndex
    conventions: Sequence[Convention]
    execute: Callable[[Invocation, Outputs], Outputs]
    backend: Backend | None = None
    """None if it runs in another process."""
    _warned: set[str] = field(default_factory=set)

    def run(self, plan: Plan, inputs: Sequence[Tensor], outs: Outputs, requests: Sequence[str]) -> Outputs:
        """Requests that no kernel claims are carried out here, on the result of a plain write."""
        wanted = [request for request, info in zip(requests, plan.outputs, strict=True) if info]
        if all(request == "null" for request in wanted):
            return outs
        strided = any(out is not None and not values_of(out).flags.c_contiguous for out in outs)
        skips = any(
            i and o is None and r == "null" for i, o, r in zip(plan.outputs, outs, requests, strict=True)
        )
        claim = None if skips else _kernel(self.claims, plan, tuple(wanted), strided)
        if claim and claim.takes_out and _kernel_may_write(inputs, outs, requests):
            results = self._invoke(claim, plan, inputs, outs, requests)
            requests = ["null" if request == "null" else "write" for request in requests]
        else:
            results = self._write(plan, inputs)
        return tuple(map(deliver, results, outs, requests))

    def writing_claim(self, plan: Plan) -> Claim | None:
        """The kernel that takes a plain write of a call's one output."""
        return _kernel(self.claims, plan, ("write",), False)

    def _write(self, plan: Plan, inputs: Sequence[Tensor]) -> Outputs:
        route = _route(self.claims, plan)
        if route is None:
            raise Unsupported(f"backend '{self.name}' has no kernel for {plan.signature} in {plan.dtype}")
        if route.densifies:
            return self._fall_back(plan, route, inputs)
        return self._invoke_plainly(route, inputs)

    def _fall_back(self, plan: Plan, route: Route, inputs: Sequence[Tensor]) -> Outputs:
        name, rule = self.name, plan.rule
        if rule and rule.densify == "finite" and not all(np.isfinite(values_of(t)).all() for t in inputs):
            cause = "its dense kernel would multiply the unstored zeros by NaN or infinity"
            raise Unsupported(f"backend '{name}' has no kernel for {plan.signature}, and {cause}")
        if plan.signature not in self._warned:
            self._warned.add(plan.signature)
            cause = f"backend '{name}' has no kernel for it" if rule else "no sparse rule takes this call"
            warnings.warn(f"{plan.signature} falls back to dense: {cause}", FallbackWarning, stacklevel=6)
        results = self._invoke_plainly(route, [to_dense(tensor) for tensor in inputs])
        pattern = next(filter(is_sparse, inputs)) if rule and rule.pattern == "same" else None
        return tuple(
            info and (on_pattern(result, pattern) if pattern else from_dense(result, info.stype, info.block))
            for result, info in zip(results, plan.outputs, strict=True)
        )

    def _invoke_plainly(self, route: Route, inputs: Sequence[Tensor]) -> Outputs:
        plan, claim = route.plan, route.claim
        if "write" not in claim.requests:
            raise Unsupported(f"backend '{self.name}' serves only {', '.join(claim.requests)} here")
        requests = ["write" if info else "null" for info in plan.outputs]
        return self._invoke(claim, plan, inputs, (None,) * len(requests), requests)

    def _invoke(
        self, claim: Claim, plan: Plan, inputs: Sequence[Tensor], outs: Outputs, requests: Sequence[str]
    ) -> Outputs:
        call = Invocation(
            claim, tuple(inputs), plan.attrs, tuple(requests), plan.operator.returns_tuple, plan.result_dtypes
        )
        allows = {
            leeway for one in self.conventions if one.concerns(plan.operator.name) for leeway in one.allows
        }
        return tuple(
            conformed(result, info.stype, info.dtype, info.shape, allows, info.block)[0]
            if allows and info
            else result
            for result, info in zip(self.execute(call, outs), plan.outputs, strict=True)
        )


def _kernel_may_write(inputs: Sequence[Tensor], outs: Outputs, requests: Sequence[str]) -> bool:
    """Kernels are only checked with an `out` that is apart from all else, or is exactly one input."""
    for at, (out, request) in enumerate(zip(outs, requests, strict=True)):
        if out is None:
            continue
        others = [tensor for tensor in (*inputs, *outs[:at]) if tensor is not None]
        if request == "inplace":
            others.pop(next(place for place, tensor in enumerate(others) if tensor is out))
        if overlaps(out, others):
            return False
    return True
