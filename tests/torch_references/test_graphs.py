"""Traced graphs give torch's values, and bounds that tell torch from a wrong kernel."""
# ruff: noqa: E402

import pickle
import subprocess
import sys
from functools import cache

import numpy as np
import pytest

torch = pytest.importorskip("torch")

import torch.nn.functional as F
from torch._decomp import decomposition_table

from opconform.aten import Run, rule_for
from opconform.aten.graph import Result
from opconform.errors import InputError
from opconform.testing.arguments import returned_items
from opconform.torch_references.rewrites import REWRITES
from opconform.torch_references.tracing import trace
from torch_calls import CALLS
from torch_judging import judging, randn, statuses

pytestmark = pytest.mark.slow

BF16 = torch.bfloat16


def tensors_in(result):
    return [x for _, x in returned_items(result)]


def interpreted(function, inputs, seeds=()):
    run, wrt = Run([x.detach().numpy() for x in (*inputs, *seeds)]), range(len(inputs) if seeds else 0)
    results = [Result(tuple(x.shape), "float64") for x in inputs]
    found = trace(lambda tensors: function(*tensors), results, {}, run, wrt=wrt)
    return run.outputs(found.backward(wrt) if seeds else found.forward(()))


@pytest.mark.parametrize("name", CALLS)
def test_values_and_gradients_are_torchs(name):
    function, *shapes = CALLS[name]
    inputs = randn(*shapes, dtype=torch.float64, grad=True)
    results = tensors_in(function(*inputs))
    pairs = list(zip(interpreted(function, inputs), results, strict=True))
    seeds = randn(*(x.shape for x in results), dtype=torch.float64, seed=1)
    if flowing := [(x, seed) for x, seed in zip(results, seeds, strict=True) if x.requires_grad]:
        ends, used = zip(*flowing, strict=True)
        gradients = torch.autograd.grad(ends, inputs, used, materialize_grads=True)
        pairs += zip(interpreted(function, inputs, seeds), gradients, strict=True)
    for found, expected in pairs:
        np.testing.assert_allclose(found, expected.detach(), rtol=1e-7, atol=1e-9)


@pytest.mark.parametrize("name", CALLS)
def test_torch_passes_and_fails_when_it_is_scaled(name):
    function, *shapes = CALLS[name]
    results = tensors_in(function(*randn(*shapes, grad=True)))
    example, factor = randn(*shapes, grad=any(x.requires_grad for x in results)), [1.0]

    def kernel(*inputs):
        return [x * factor[0] if x.is_floating_point() else x for x in tensors_in(function(*inputs))]

    with judging(kernel, function, example) as verdicts:
        assert [verdict.message for verdict in verdicts() if verdict.failed] == []
        factor[0] = 1.001
        assert verdicts()[0].failed == any(x.is_floating_point() for x in results)


def test_every_deterministic_real_operator_of_core_aten_is_known():
    names = {
        name[6:].partition(".")[0] for name in torch._C._dispatch_get_all_op_names() if name[:6] == "aten::"
    }
    packets = [getattr(torch.ops.aten, name) for name in names]
    core = [
        op for one in packets for name in one.overloads() if torch.Tag.core in (op := getattr(one, name)).tags
    ]
    elsewhere = {torch.Tag.nondeterministic_seeded, torch.Tag.data_dependent_output, torch.Tag.inplace_view}

    def is_known(op):
        name = str(op).removeprefix("aten.").removesuffix(".default")
        is_composite = op.has_kernel_for_dispatch_key(torch._C.DispatchKey.CompositeImplicitAutograd)
        is_rewritten = name.partition(".")[0] in REWRITES or op in decomposition_table
        return rule_for(name) or is_rewritten or is_composite or op.is_view or elsewhere & set(op.tags)

    assert len(core) > 150
    assert {str(op) for op in core if not is_known(op) and "fft" not in str(op)} == set()


def test_a_pickled_graph_runs_without_torch():
    found = trace(lambda tensors: tensors[0].T.softmax(0), [Result((2, 2), "float32")], {}, Run(()))
    program = """if True:
        import pickle, sys, numpy, opconform.aten
        graph = pickle.load(sys.stdin.buffer)
        print(opconform.aten.Run([numpy.log([[1, 3], [1, 1]])]).outputs(graph)[0].round(6).tolist())
        assert "torch" not in sys.modules
    """
    printed = subprocess.check_output([sys.executable, "-c", program], input=pickle.dumps(found.forward(())))
    assert printed.strip() == b"[[0.25, 0.5], [0.75, 0.5]]"


def stepwise(x, y):
    return (x * y + x) * y - x


def widened(x, y):
    return stepwise(x.float(), y.float()).to(x.dtype)


@pytest.mark.parametrize("dtype", [BF16, torch.float16])
def test_a_kernel_may_round_where_eager_torch_would_and_not_after_float(dtype):
    example = randn((40, 40), (40, 40), dtype=dtype, grad=True)
    assert statuses(stepwise, stepwise, example) == statuses(widened, stepwise, example) == ["pass", "pass"]
    assert statuses(widened, widened, example) == ["pass", "pass"]
    assert statuses(stepwise, widened, example) == ["fail", "fail"]
    assert statuses(stepwise, stepwise, example, precision="strict") == ["fail", "fail"]


def test_a_float32_part_of_a_float64_reference_is_judged_in_float32():
    def reference(x):
        return x.float().softmax(-1).double()

    example = randn((8, 50), dtype=torch.float64)
    assert statuses(reference, reference, example) == ["pass"]
    assert statuses(reference, lambda x: x.softmax(-1), example) == ["fail"]


def test_fused_attention_passes_in_bfloat16_and_a_wrong_scale_does_not():
    example, attention = randn(*[(1, 2, 24, 16)] * 3, dtype=BF16, grad=True), F.scaled_dot_product_attention
    assert statuses(attention, attention, example) == ["pass", "pass"]
    assert statuses(lambda *qkv: attention(*qkv, scale=0.3), attention, example) == ["fail", "fail"]


def test_a_mask_of_the_least_float_hides_nothing_else():
    def reference(x, mask):
        return (x + (1 - mask.float()) * torch.finfo(x.dtype).min).softmax(-1)

    example = (*randn((4, 9), grad=True), torch.arange(9) % 3 > 0)
    assert (
        statuses(lambda x, mask: x.masked_fill(~mask, -torch.inf).softmax(-1), reference, example)
        == ["pass"] * 2
    )
    assert statuses(lambda x, mask: reference(x * 1.001, mask), reference, example) == ["fail"] * 2


def test_either_slope_passes_at_a_kink_and_only_there():
    example = (torch.tensor([-1.0, 0, 0, 2], requires_grad=True),)
    assert statuses(lambda x: torch.where(x >= 0, x, 0), torch.relu, example) == ["pass", "pass"]
    assert statuses(lambda x: x + (x.relu() - x).detach(), torch.relu, example) == ["pass", "fail"]
    assert statuses(lambda x: x[1:3].max(0).values, lambda x: x[1:3].amax(0), example) == ["pass", "pass"]


def test_a_gradient_is_judged_at_large_values():
    def clipped(x):
        return x * x.detach() + x.detach() * (x - x.detach()) * (x.detach() < 1e10)

    assert statuses(clipped, torch.square, (torch.tensor([1e9], requires_grad=True),)) == ["pass", "pass"]
    assert statuses(clipped, torch.square, (torch.tensor([1e15], requires_grad=True),)) == ["pass", "fail"]


def test_a_table_that_the_reference_caches_stays_usable():
    @cache
    def table(length):
        return torch.arange(length) * 0.5

    def reference(x):
        return x * table(len(x))

    assert statuses(reference, reference, randn(5)) == ["pass"]
    assert torch.equal(pickle.loads(pickle.dumps(table(5))), torch.arange(5) * 0.5)


@pytest.mark.parametrize(
    ("reference", "complaint"),
    [
        (
            lambda x: torch.lgamma(x) + 1,
            r"through aten\.lgamma\..*\n  It is called at .*test_graphs.py:\d+: .*torch.lgamma",
        ),
        (lambda x: torch.fft.rfft(x).abs(), r"through aten\._fft_r2c"),
        (lambda x: F.dropout(x, 0.5), r"is random.* called at .*test_graphs.py"),
        (lambda x: x + torch.randn_like(x), "is random"),
        (lambda x: x / x.sum().item(), "a rounded value that leaves torch"),
        (lambda x: x @ torch.ones(3), r"failed on torch tensors of shapes 4×4.*\n  at .*test_graphs.py"),
    ],
)
def test_a_reference_that_cannot_be_judged_is_named_with_its_line(reference, complaint):
    with pytest.raises(InputError, match=complaint):
        statuses(torch.sin, reference, randn((4, 4)))
