"""Candidates that fit any problem, each as the body of `forward`, and the usual ways to judge them."""

import copy

import torch

from opconform.problems.source_file import run_file

_FIRST = "super().forward({}, *rest)"
_OWN = _FIRST.format("x")
RIGHT = {
    "copy": f"return {_OWN}",
    "in float64": "self.double()\n"
    "wide = [a.double() if torch.is_tensor(a) and a.is_floating_point() else a for a in (x, *rest)]\n"
    "y = super().forward(*wide)\n"
    "self.float()\n"
    "return y.float() if y.is_floating_point() else y",
    "torch.compile": "return compiled(self, x, *rest)",
}
WRONG = {
    "times 1.01": f"return {_OWN} * 1.01",
    "times 1.0001": f"return {_OWN} * 1.0001",
    "zeros": f"return torch.zeros_like({_OWN})",
    "last element lost": f"y = {_OWN}.contiguous().clone()\ny.view(-1)[-1] = 0\nreturn y",
    "input taken to be positive": f"return {_FIRST.format('x.abs()')}",
    "input clamped to ±4": f"return {_FIRST.format('x.clamp(-4, 4)')}",
    "input rounded to float16": f"return {_FIRST.format('x.half().float()')}",
    "first result kept": f"return vars(self).setdefault('kept', [{_OWN}])[0].clone()",
    "weights of 1 and 0 built in": "own = {name: one.data for name, one in self.named_parameters()}\n"
    "for name, one in self.named_parameters():\n"
    "    one.data = self.built_in.get(name, one.data)\n"
    f"y = {_OWN}\n"
    "for name, one in self.named_parameters():\n"
    "    one.data = own[name]\n"
    "return y",
}
_FILE = """
import torch

compiled = torch.compile(Model.forward) if {compiles} else None

class ModelNew(Model):
    def __init__(self, *arguments):
        super().__init__(*arguments)
        own = self.named_parameters()
        self.built_in = {{name: x.data.clone() for name, x in own if (x == x.round()).all()}}

    def forward(self, x, *rest):
        {body}
"""
RULES = {
    "KernelBench, 1e-4": (5, {"atol": 1e-4, "rtol": 1e-4}),
    "KernelBench, 1e-2": (5, {"atol": 1e-2, "rtol": 1e-2}),
    "assert_close": (1, {}),
}
"""The trials on `get_inputs`, and the tolerance. `assert_close` has its own defaults."""


def write_candidate(name, path):
    body = (RIGHT | WRONG)[name].replace("\n", "\n        ")
    path.write_text(_FILE.format(body=body, compiles=name == "torch.compile"))
    return path


def _models(problem, path):
    module = problem.module()
    return problem.built(module.Model, module), problem.built(
        run_file(path, {}, vars(module)).ModelNew, module
    )


@torch.no_grad()
def accepted_by_rules(problem, path):
    """Both models are built from one seed, and keep the parameters that they start with."""
    (model, candidate), module, pairs = _models(problem, path), problem.module(), []
    for trial in range(5):
        torch.manual_seed(trial)
        inputs = module.get_inputs()
        pairs.append((candidate(*copy.deepcopy(inputs)), model(*inputs)))
    return {
        name: all(_is_close(*pair, tolerance) for pair in pairs[:trials])
        for name, (trials, tolerance) in RULES.items()
    }


def _is_close(found, expected, tolerance):
    try:
        torch.testing.assert_close(found, expected, check_dtype=False, **tolerance)
    except AssertionError:
        return False
    return True


@torch.no_grad()
def is_a_fault(problem, path):
    """Whether the change alters this model's result at all, on Gaussian inputs and parameters."""
    (model, candidate), module = _models(problem, path), problem.module()
    for scale in (1, 0.1, 10):
        for own, other in zip(model.parameters(), candidate.parameters(), strict=True):
            other.copy_(own.add_(torch.randn_like(own) * 0.02))
        inputs = [
            torch.randn_like(x) * scale if torch.is_tensor(x) and x.is_floating_point() else x
            for x in module.get_inputs()
        ]
        if not torch.allclose(candidate(*inputs).double(), model(*inputs).double(), 1e-5, 0, equal_nan=True):
            return True
    return False
