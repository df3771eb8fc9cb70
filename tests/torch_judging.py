"""Judging one call of a torch kernel against a torch reference, with no worker and no drawn cases."""

from contextlib import contextmanager
from dataclasses import replace

import numpy as np
import torch

from opconform.cases.case import Case
from opconform.devices.libraries import to_host
from opconform.judge.bounds import Allowances
from opconform.judge.oracle import Oracle
from opconform.judge.outputs import judge_outputs
from opconform.judge.precision import Precision
from opconform.spec.catalog import Catalog
from opconform.tensors.dtypes import cast
from opconform.testing.example import Example
from opconform.testing.improvising import improvised
from opconform.testing.pair import Request, paired
from opconform.torch_references.symbolic import tensor_of


@contextmanager
def judging(kernel, reference, example, precision="stepwise"):
    """A function from inputs, or else the example's, to the verdicts on the forward and the backward pass."""
    sample = Example.of(example, reference, None)
    pair = paired(Request(kernel, reference, None, sample, {}, None, None, None, "defined", False, None, {}))
    allowances = Allowances(precision=Precision.named(precision))

    def verdict(case, function):
        nothing = (None,) * len(case.outputs)
        results = function(*(tensor_of(x, str(x.dtype)) for x in case.inputs), **case.plan.attrs)
        results = results if isinstance(results, tuple) else (results,)
        observed = tuple(None if x is None else to_host(x) for x in results)
        oracle = Oracle(case.plan, case.inputs, nothing, allowances)
        return judge_outputs(oracle, observed, ["write"] * len(nothing), nothing)

    def verdicts(inputs=None):
        forward = Case(specs.operator(spec.name), tuple(inputs or pair.example.arrays.values()), {})
        if pair.accepts and not pair.accepts(forward.given, {}):
            return []
        if not pair.backward_kernel:
            return [verdict(forward, pair.kernel)]
        rng = np.random.default_rng(0)
        seeds = [cast(rng.standard_normal(info.shape), info.dtype) for info in forward.plan.outputs]
        backward = Case(specs.operator(spec.name + ".backward"), (*forward.given, *seeds), {})
        return [verdict(forward, pair.kernel), verdict(backward, pair.backward_kernel)]

    # Without torch's own result as a second form, which would pass whatever the graph gave.
    with improvised(replace(pair.sketch, equivalents=None)) as spec, np.errstate(all="ignore"):
        specs = Catalog([spec])
        yield verdicts


def statuses(kernel, reference, example, **options):
    with judging(kernel, reference, example, **options) as verdicts:
        return [verdict.status for verdict in verdicts()]


def randn(*shapes, dtype=torch.float32, grad=False, seed=0):
    generator = torch.Generator().manual_seed(seed)
    return tuple(torch.randn(shape, generator=generator).to(dtype).requires_grad_(grad) for shape in shapes)
