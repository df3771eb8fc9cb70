"""The usual test of a kernel: `allclose` against the reference, on five random inputs.

Each rule and dtype that the kernel claims gets five calls with random attributes and shapes, about 3,000
ordinary values, indices in range and a plain write. An exception or a crash counts as caught.
"""

import numpy as np

from opconform.backend.claims import covers
from opconform.backend.invocation import Invocation, Trial
from opconform.cases.case import Case
from opconform.cases.drawing.constraints import Constraints
from opconform.cases.drawing.drawer import Drawer
from opconform.cases.drawing.recipe import Recipe
from opconform.check.backends import LoadedBackend
from opconform.runs.selection import Selection
from opconform.spec.evaluation import evaluate_plainly
from opconform.tensors.containers import Tensor
from opconform.tensors.convert import to_dense
from opconform.worker.process import Limits, Worker, WorkerLost

# (rtol, atol) of torch.testing.assert_close. Integers are compared exactly.
TORCH_DEFAULT = {
    "float16": (1e-3, 1e-5),
    "bfloat16": (1.6e-2, 1e-5),
    "float32": (1.3e-6, 1e-5),
    "float64": (1e-7, 1e-7),
}


def allclose_accepts(backend: LoadedBackend, selection: Selection) -> tuple[bool, bool]:
    """At torch's default tolerance, and at 1e-2."""
    (claim,) = backend.description.claims
    strict = loose = True
    with Worker(backend.source, Limits()) as worker:
        worker.load()
        for case in _cases(backend, selection):
            requests = tuple(to.request for to in case.outputs)
            call = Invocation(claim, case.inputs, case.plan.attrs, requests, case.operator.returns_tuple)
            trial = Trial(
                call,
                case.operator.inputs,
                case.operator.outputs,
                (None,) * len(requests),
                {},
                None,
                1,
                (),
                False,
            )
            try:
                (observation,) = worker.ask("trials", [trial], timeout_s=30)
            except WorkerLost:
                return False, False
            if observation.raised == "unsupported":
                continue
            if observation.raised:
                return False, False
            expected = evaluate_plainly(case.operator, case.plan.rule, case.inputs, case.plan.attrs)
            for found, wanted in zip(observation.results[0], expected, strict=True):
                if wanted is not None:
                    strict &= _close(found, wanted, *TORCH_DEFAULT.get(case.plan.dtype, (0, 0)))
                    loose &= _close(found, wanted, 1e-2, 1e-2)
    return strict, loose


def _cases(backend: LoadedBackend, selection: Selection) -> list[Case]:
    cases = []
    for path, dtypes in selection.paths():
        for dtype in dtypes if path.rule else ():
            for claim in backend.claims.for_rule(path.operator, path.storage, dtype, path.rule):
                constraints = Constraints(lambda plan, claim=claim: covers(claim, plan), condition=claim.when)
                drawer = Drawer(path, dtype, constraints)
                recipes = [Recipe("random", size="medium", indices="inside", seed=seed) for seed in range(5)]
                cases += filter(None, map(drawer.draw, recipes)) if path.outlines else []
    return cases


def _close(found: Tensor, wanted: Tensor, rtol: float, atol: float) -> bool:
    try:
        found, wanted = to_dense(found), to_dense(wanted)
        return found.shape == wanted.shape and bool(np.allclose(found, wanted, rtol, atol, equal_nan=True))
    except (AttributeError, IndexError, TypeError, ValueError):
        return False
