"""`opconform.benchmark` on torch modules. No test here looks at how long anything took."""
# ruff: noqa: E402

import pytest

torch = pytest.importorskip("torch")

from torch import nn

from opconform import benchmark
from opconform.testing import shipping

pytestmark = pytest.mark.slow


class WrongBackward(nn.Sequential):
    def forward(self, x):
        return super().forward(x.detach() + (x - x.detach()) * 2)


def test_modules_share_the_parameters_and_both_passes_are_judged(monkeypatch, without_ceilings):
    monkeypatch.setattr(shipping, "shipped", lambda *_: "forks need not import torch")

    def layers(kind=nn.Sequential):
        return kind(nn.Linear(8, 6), nn.BatchNorm1d(6))

    reference, example = layers(), torch.randn(20, 8, requires_grad=True)
    before = {name: x.clone() for name, x in reference.state_dict().items()}
    timing = benchmark(layers(), reference, example=example, rivals=[layers(WrongBackward)], threads=1)
    assert [(row["op"], row["backend"]) for row in timing.rows if row["status"] != "pass"] == [
        ("Sequential.backward", "WrongBackward")
    ]
    assert len(timing.rows) == 6
    torch.testing.assert_close(reference.state_dict(), before)
