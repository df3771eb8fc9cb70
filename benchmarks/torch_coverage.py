"""How many of KernelBench's problems can be torch references, at tiny sizes.

    python benchmarks/torch_coverage.py KernelBench/level1 KernelBench/level2 --verdicts-every 10

The interpreter's values must be torch's in float64, forward and backward. Every so many problems also get
whole checks with the quick profile, in which a copy of the model must pass, and the model times 1.01 fail.
"""

import argparse
import ast
import copy
import re
import warnings
from pathlib import Path

import numpy as np
import torch

from opconform import assert_conforms
from opconform.testing.example import Example
from opconform.testing.pair import Request, paired

CAPS = [(8, 8), (8, 4), (8, 2), (16, 4), (16, 8), (32, 4), (64, 4), (16, 16), (32, 16), (32, 32), (64, 64)]
"""Pairs of a limit on the numbers of channels, features and groups, and one on all other sizes."""


def capped(source, wide, other):
    """The program with smaller sizes at its top."""
    tree = ast.parse(source)
    for line in (line for line in tree.body if isinstance(line, ast.Assign)):
        names = ast.unparse(line.targets)
        cap = (
            2
            if names in ("batch_size", "num_groups")
            else wide
            if re.search("channel|feature|group|_size", names)
            else other
        )
        parts = list(ast.walk(line.value))
        if isinstance(line.value, ast.BinOp) and not any(isinstance(one, ast.Name) for one in parts):
            line.value = ast.copy_location(ast.Constant(cap), line.value)
        for number in (one for one in parts if isinstance(one, ast.Constant) and type(one.value) is int):
            number.value = min(number.value, cap)
    return tree


def tiny(path):
    """The model and its inputs, at the first sizes that torch takes."""
    for caps in CAPS:
        names = {"__name__": "problem"}
        torch.manual_seed(0)
        try:
            exec(compile(capped(path.read_text(), *caps), path, "exec"), names)
            model, inputs = names["Model"](*names["get_init_inputs"]()), names["get_inputs"]()
            copy.deepcopy(model)(*inputs)
        except (RuntimeError, ValueError, AssertionError):
            continue
        return model, inputs
    raise ValueError("torch takes none of the tiny sizes")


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


def verdict(kernel, model, inputs):
    try:
        assert_conforms(kernel, model, example=inputs, profile="quick")
    except AssertionError as error:
        return "fails" if str(error).startswith("FAIL") else str(error)
    return "passes"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("directories", nargs="+", type=Path)
    parser.add_argument("--verdicts-every", type=int, default=0)
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    paths = [path for one in options.directories for path in sorted(one.glob("*.py"))]
    followed = 0
    for number, path in enumerate(paths):
        name = f"{path.parent.name}/{path.stem}"
        try:
            compare_values(*tiny(path))
        except (ValueError, AssertionError) as error:
            print(f"{name}: {' '.join(str(error).split())[:200]}", flush=True)
            continue
        followed += 1
        if options.verdicts_every and number % options.verdicts_every == 0:
            model, inputs = tiny(path)
            scaled = copy.deepcopy(model)
            scaled.register_forward_hook(lambda module, given, result: result * 1.01)
            verdicts = (verdict(kernel, model, inputs) for kernel in (copy.deepcopy(model), scaled))
            print("{}: a copy {}, and times 1.01 {}".format(name, *verdicts), flush=True)
    print(f"{followed} of {len(paths)} problems are followed, with torch's values and gradients")


if __name__ == "__main__":
    main()
