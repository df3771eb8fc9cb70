"""How many of KernelBench's problems can be torch references, at tiny sizes.

    python benchmarks/torch_coverage.py KernelBench/level1 KernelBench/level2

The interpreter's values must be torch's in float64, forward and backward.
"""

import argparse
import copy
import warnings
from contextlib import suppress
from pathlib import Path

import numpy as np
import torch

from opconform.errors import InputError
from opconform.problems.opening import opened
from opconform.testing.example import Example
from opconform.testing.pair import Request, paired

LIMITS = (5_000, 50_000, 500_000)
"""On the elements. Some problems have sizes that cannot be lowered."""


def tiny(path):
    for limit in LIMITS[:-1]:
        with suppress(InputError):
            return opened(path, 0, "cpu", None, limit)[1:]
    return opened(path, 0, "cpu", None, LIMITS[-1])[1:]


def compare_values(model, inputs):
    model = model.double()
    inputs = [
        x.double().requires_grad_() if torch.is_tensor(x) and x.is_floating_point() else x for x in inputs
    ]
    own = copy.deepcopy(model)
    has_gradient = copy.deepcopy(model)(*inputs).requires_grad
    example = Example.of(inputs, model, None)
    pair = paired(
        Request(own, model, None, example, {}, None, None, None, "defined", False, has_gradient, {})
    )
    arrays = list(pair.example.arrays.values())
    tensors, results = list(map(torch.tensor, arrays)), pair.sketch.reference(*arrays)
    expected = pair.kernel(*tensors)
    found = list(zip(results, expected if isinstance(expected, tuple) else [expected], strict=True))
    if has_gradient:
        seeds = [np.random.default_rng(0).standard_normal(x.shape) for x in results]
        wrt = pair.sketch.reference.wrt
        gradients = pair.backward_kernel(*map(torch.tensor, seeds), *tensors, wrt=wrt)
        found += zip(pair.sketch.backward(*seeds, *arrays, wrt=wrt), gradients, strict=True)
    for interpreted, eager in (both for both in found if both[1] is not None):
        np.testing.assert_allclose(interpreted, eager, rtol=1e-7, atol=1e-8)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("directories", nargs="+", type=Path)
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    paths = [path for one in options.directories for path in sorted(one.glob("*.py"))]
    followed = 0
    for path in paths:
        name = f"{path.parent.name}/{path.stem}"
        try:
            compare_values(*tiny(path))
        except (ValueError, AssertionError) as error:
            print(f"{name}: {' '.join(str(error).split())[:200]}", flush=True)
            continue
        followed += 1
    print(f"{followed} of {len(paths)} problems are followed, with torch's values and gradients")


if __name__ == "__main__":
    main()
