"""A candidate for a problem, as a backend. Its code runs only here, inside a worker."""

import inspect
import re
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from types import ModuleType

import torch

from opconform.backend.plain_functions import function_in
from opconform.backend.plugin import Backend
from opconform.devices.device import CallDtypes, LibraryDevice
from opconform.errors import Unavailable
from opconform.problems.plain_function import with_state
from opconform.problems.problem import Problem
from opconform.problems.source_file import run_file
from opconform.problems.torch_usage import left_to_torch
from opconform.testing.arguments import Function, positional_names
from opconform.testing.single_backend import ServedOperator, serving
from opconform.timing.provenance import place_of, places_run_by
from opconform.torch_references.kernel import TorchKernel
from opconform.torch_references.replacement import replacement
from opconform.torch_references.state import is_module
from opconform.torch_references.timed import TimedKernel

_IMPORTS_TRITON = re.compile(rb"\b(import|from) triton\b")
_NEEDS_CUDA = re.compile(r"\b(CUDA|CUDA_HOME|NVIDIA|nvcc|libcuda|is_cuda)\b")


@dataclass(frozen=True)
class Hosting:
    """What a worker needs to put a candidate in the model's place. It is plain data."""

    problem: Problem
    like: TorchKernel
    """How the model is called, without the model."""
    drawn: Sequence[str]
    served: Sequence[ServedOperator]
    """The forward pass, and perhaps the backward pass, without their kernels."""
    path: Path | None = None
    """None for the problem's own model."""
    attribute: str | None = None
    is_timed: bool = False

    def __call__(self) -> Backend:
        problem = self.problem
        module = problem.module()
        model = problem.built(module.Model, module)
        with _needing_no_gpu():
            candidate = self._candidate(self.path, module, model) if self.path else model
        kernel = replacement(self.like, self.drawn, model, candidate)
        runner = TimedKernel(kernel) if self.is_timed else kernel
        served = [
            replace(one, kernel=function, options=one.options | {"prepares": self.is_timed})
            for one, function in zip(self.served, (runner.forward, runner.backward), strict=False)
        ]
        backend = HostedCandidate(
            "candidate", arrays="torch", device="cuda" if problem.device == "cuda" else None
        )
        backend.model, backend.candidate, backend.example = model, candidate, partial(problem.inputs, module)
        return serving(backend, served)

    def _candidate(self, path: Path, problem_module: ModuleType, model: Function) -> Function:
        # As in KernelBench, a candidate sees the problem's names without importing them.
        shared = {
            name: x for name, x in vars(problem_module).items() if name[:2] != "__" and name != "ModelNew"
        }
        is_emulated = self.problem.device == "cpu" and _IMPORTS_TRITON.search(path.read_bytes())
        with _pretended_gpu() if is_emulated else nullcontext():
            module = run_file(path, self.problem.changes, shared)
            found = function_in(
                module, self.attribute, ["ModelNew"], besides=("get_inputs", "get_init_inputs")
            )
            made = self.problem.built(found, problem_module)
        if inspect.isclass(found) or is_module(made):
            return made
        names = positional_names(problem_module.Model) if inspect.isclass(problem_module.Model) else []
        arguments = dict(zip(names, self.problem.init_inputs(problem_module), strict=False))
        return with_state(made, len(self.like.arguments.positional), model, arguments)


class HostedCandidate(Backend):
    model: Function
    candidate: Function
    example: Function


def usage(backend: HostedCandidate) -> tuple[list[str], bool] | None:
    """The model's operators that the candidate leaves to torch, and whether it runs the model itself."""
    assert isinstance(backend.device, LibraryDevice)
    run = backend.device.running(lambda: backend.candidate(*inputs), CallDtypes(frozenset(), frozenset()))
    try:
        inputs, again = backend.example(), backend.example()
        with torch.no_grad():
            runs_model = place_of(getattr(backend.model, "forward", backend.model)) in places_run_by(run)
            return left_to_torch(lambda: backend.model(*again), run), runs_model
    except Exception:  # The check says what is wrong with it.
        return None


def wants_absent_gpu(error: str) -> bool:
    return not torch.cuda.is_available() and bool(_NEEDS_CUDA.search(error))


def _pretended_gpu() -> AbstractContextManager[None]:
    """A file with Triton kernels may put tensors on "cuda" as it is imported, or in its constructor."""
    from opconform.devices.triton_emulation.pretending import pretended_gpu

    return pretended_gpu()


@contextmanager
def _needing_no_gpu() -> Iterator[None]:
    """A candidate that cannot load here for want of a GPU or a package is not known to be wrong."""
    try:
        yield
    except ModuleNotFoundError as error:
        if error.name not in ("triton", "cupy"):
            raise
        raise Unavailable(f"it needs the module '{error.name}', which is not installed") from None
    except Exception as error:
        if not wants_absent_gpu(str(error)):
            raise
        raise Unavailable(f"it needs a GPU or CUDA's tools: {str(error).splitlines()[0]}") from None


def without_candidate() -> Backend:
    """A worker that probes this has imported all that a candidate needs."""
    return Backend("spare", arrays="torch")
