"""Judging given outputs against a reference function, with no worker."""

import numpy as np

from opconform.cases.case import Case
from opconform.judge.bounds import Allowances
from opconform.judge.oracle import Oracle
from opconform.judge.outputs import judge_outputs
from opconform.judge.precision import Precision
from opconform.spec.catalog import Catalog
from opconform.testing.example import Example
from opconform.testing.improvising import Sketch, improvised


def verdicts_on(reference, inputs, results, precision="strict", **extra):
    """One for each of `results`, which are arrays or tuples of them."""
    example = Example.of(inputs, reference, None)
    described = {name: example.described(name, None) for name in example.arrays}
    sketch = Sketch(reference, described, {}, [example.dtype], ["dense"] * len(inputs), None, "defined")
    with improvised(sketch) as spec, np.errstate(all="ignore"):
        case = Case(Catalog([spec]).operator(spec.name), tuple(inputs), {})
        nothing = (None,) * len(case.outputs)
        oracle = Oracle(case.plan, inputs, nothing, Allowances(precision=Precision.named(precision, **extra)))
        return [
            judge_outputs(
                oracle, one if isinstance(one, tuple) else (one,), ["write"] * len(nothing), nothing
            )
            for one in results
        ]


def passes(reference, inputs, result, *policy, **extra):
    return verdicts_on(reference, inputs, [result], *policy, **extra)[0].status == "pass"


def normal(*shapes, dtype="float32", seed=0):
    rng = np.random.default_rng(seed)
    return [rng.standard_normal(shape).astype(dtype) for shape in shapes]
