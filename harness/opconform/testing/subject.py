"""The operator on which the kernels of one call are checked or timed, with the caller's terms."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any

from opconform.backend.claims import ClaimIndex
from opconform.backend.description import Description
from opconform.backend.discovery import Source
from opconform.cases.drawing.constraints import Constraints
from opconform.cases.outlines.dispatch_path import paths_of
from opconform.cases.profile import Profile
from opconform.check.backends import LoadedBackend, require_budgets
from opconform.check.job import Job, jobs_for
from opconform.judge.precision import Precision
from opconform.spec.catalog import Catalog
from opconform.spec.operator import BACKWARD, Operator
from opconform.spec.schema import Workload, WorkloadTensor
from opconform.tensors.dtypes import dtype_name, is_float
from opconform.testing.example_cases import example_cases
from opconform.testing.improvising import improvised
from opconform.testing.pair import Pair
from opconform.testing.single_backend import Kernel, ServedOperator
from opconform.workloads.task import Task


@dataclass(frozen=True)
class Subject:
    specs: Catalog
    name: str
    dtypes: tuple[str, ...]
    precision: Precision
    storage: Sequence[str] | None = None
    when: str | None = None
    contiguous: bool = False
    pair: Pair | None = None
    """None for an operator of the catalog."""

    @property
    def operators(self) -> list[Operator]:
        """The forward pass, and the backward pass if that is asked for."""
        names = [self.name, *[self.name + BACKWARD] * bool(self.pair and self.pair.backward_kernel)]
        return list(map(self.specs.operator, names))

    def served_by(self, forward: Kernel, backward: Kernel | None, **options: Any) -> list[ServedOperator]:
        terms = {"dtypes": self.dtypes, "when": self.when, "contiguous": self.contiguous} | options
        served = [ServedOperator(self.name, forward, self.storage or ["dense..."], terms)]
        if backward and len(self.operators) > 1:
            # Whatever the inputs are like, autograd hands on gradients in any layout.
            loose = terms | {"contiguous": False}
            served.append(ServedOperator(self.name + BACKWARD, backward, ["dense..."], loose))
        return served

    def backend(self, source: Source, loaded: Description) -> LoadedBackend:
        require_budgets(loaded.ulps)
        return LoadedBackend(
            source.label, source, loaded, ClaimIndex(loaded.claims, self.specs), self.precision
        )

    def jobs(self, backend: LoadedBackend, operator: Operator, profile: Profile, seed: int) -> list[Job]:
        pair, example = self.pair, self.pair.example if self.pair else None
        constraints = Constraints(is_budgeted=True, accepts=pair.accepts if pair else None)
        if example:
            constraints = replace(constraints, scales=example.scales, fixed=example.offsets)
        paths = [
            (replace(path, condition=pair.sketch.condition) if pair else path, self.dtypes)
            for path in paths_of(operator)
            if path.rule and backend.claimed(path, self.dtypes[:1])
        ]
        examples = example_cases(example, operator, self.dtypes, backend) if example else ()
        return jobs_for(
            backend, paths, profile, seed, constraints=constraints, is_inline=True, examples=examples
        )

    def tasks(self) -> list[Task]:
        """The example as a workload. Its floats change from call to call, or else its indices do."""
        assert self.pair and self.pair.example
        example, described = self.pair.example, self.operators[0].spec.inputs
        state = len(self.pair.torch_kernel.state) if self.pair.torch_kernel else 0
        own = [name for name in example.arrays if name not in self.pair.unused]
        arguments = [name for name in own[: len(own) - state] if name not in example.offsets]
        varying = [name for name in arguments if is_float(example.arrays[name].dtype)] or arguments
        tensors = {
            name: WorkloadTensor(shape=x.shape, dtype=dtype_name(x.dtype))
            for name, x in example.arrays.items()
        }
        workload = Workload(dtype=self.dtypes[0], inputs=tensors)
        fixed = frozenset(described).difference(varying)
        return [Task(one, "example", workload, example.arrays, fixed=fixed) for one in self.operators]


@contextmanager
def subject_of(pair: Pair, policy: Precision, policy_name: str | None) -> Iterator[Subject]:
    """With a torch reference a kernel may round where eager torch would, unless the caller says strict."""
    if pair.rounds_steps and "strict" not in (policy_name or ""):
        policy = replace(policy, stepwise=True)
    if pair.example:
        policy = replace(policy, ordinary=max(policy.ordinary, pair.example.reach))
    sketch = pair.sketch
    storage = None if set(sketch.storage) == {"dense"} else sketch.storage
    with improvised(sketch) as spec:
        terms = storage, sketch.condition, pair.contiguous
        yield Subject(Catalog([spec]), spec.name, tuple(sketch.dtypes), policy, *terms, pair)
