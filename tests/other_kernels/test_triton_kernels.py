"""Triton kernels as their authors check them. The module has decorated them before opconform sees them."""

import pickle
from types import SimpleNamespace

import numpy as np
import pytest

from opconform import Backend, assert_conforms
from opconform.backend.plugin import probe
from opconform.devices.torch_arrays import TorchCpu, TorchCuda
from opconform.testing.pickling import pickled

torch = pytest.importorskip("torch")
triton = pytest.importorskip("triton")

import triton.language as tl  # noqa: E402

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(torch.cuda.is_available(), reason="these tests are about the interpreter"),
]

QUICK = {"profile": "quick", "contiguous": True}


def test_the_right_example_passes_in_a_worker_and_is_labelled(example):
    script = example("triton_softmax")
    evidence = script.check(script.right, when="0 < w < 300 and n < 9", profile="quick")
    assert evidence.emulated and "emulated" in repr(evidence)
    assert evidence.cases > 30 and evidence.smallest_error < 1e-5


def test_the_wrong_example_fails(example, in_this_process):
    script = example("triton_softmax")
    with pytest.raises(AssertionError, match=r"(?s)out\[\d+, \d+\] is.*Emulated by Triton's interpreter"):
        script.check(script.wrong, when="0 < w < 9 and n < 3", profile="quick")


@triton.jit
def multiply(out, a, b, PRECISION: tl.constexpr = "tf32"):
    rows, inner = tl.arange(0, 16), tl.arange(0, 64)
    left, right = tl.load(a + rows[:, None] * 64 + inner), tl.load(b + inner[:, None] * 16 + rows)
    tl.store(out + rows[:, None] * 16 + rows, tl.dot(left, right, input_precision=PRECISION))


def product(a, b, precision=None):
    out = a.new_empty(16, 16)
    multiply[(1,)](out, a, b, precision)
    return out


def test_a_float32_dot_needs_tf32_unless_it_says_ieee(in_this_process):
    options = {"reference": lambda a, b: a @ b, "inputs": {"a": "16 64", "b": "64 16"}, **QUICK}
    with pytest.raises(AssertionError, match='passes with precision="tf32"'):
        assert_conforms(product, **options)
    assert_conforms(product, precision="tf32", **options)
    assert_conforms(lambda a, b: product(a, b, "ieee"), dtypes=["float32", "bfloat16"], **options)


@triton.jit
def add_up(out, x, length, IS_ATOMIC: tl.constexpr, BLOCK: tl.constexpr):
    places = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    part = tl.sum(tl.load(x + places, mask=places < length, other=0))
    if IS_ATOMIC:
        tl.atomic_add(out, part)
    else:
        tl.store(out, tl.load(out) + part)


def check_sum(blocks, is_atomic=True, programs=lambda block: -(-100 // block), **tuning):
    tuned = triton.autotune([triton.Config({"BLOCK": block}) for block in blocks], ["length"], **tuning)(
        add_up
    )

    def total(x):
        out = x.new_zeros(())
        tuned[lambda meta: (programs(meta["BLOCK"]),)](out, x, len(x), is_atomic)
        return out

    return assert_conforms(total, lambda x: x.sum(), inputs={"x": "100"}, **QUICK)


def test_a_tuned_kernel_passes(in_this_process):
    assert check_sum([32, 64, 128], reset_to_zero=["out"]).emulated


@pytest.mark.parametrize(
    ("options", "clue"),
    [
        ({"blocks": [64, 128]}, "after a trial run of the autotuner"),
        ({"blocks": [64], "is_atomic": False}, "with the programs all at once"),
        ({"blocks": [64, 128, 32, 256], "programs": lambda _: 2, "reset_to_zero": ["out"]}, "BLOCK=32"),
    ],
)
def test_what_only_some_runs_on_a_gpu_show_fails(options, clue, in_this_process):
    with pytest.raises(AssertionError, match=clue):
        check_sum(**options)


@triton.jit
def double_by_assembly(out, x):
    tl.store(out, tl.inline_asm_elementwise("add.f32 $0, $1, $1;", "=f,f", [tl.load(x)], tl.float32, True, 1))


def test_a_kernel_that_the_interpreter_cannot_always_run_does_not_pass(in_this_process):
    def double(x):
        out = x + x
        if x.shape == (1,):
            double_by_assembly[(1,)](out, x)
        return out

    with pytest.raises(AssertionError, match=r"nothing was checked.*needs a GPU"):
        assert_conforms(double, lambda x: x + x, inputs={"x": "n"}, **QUICK)


def test_a_pass_says_so_if_no_triton_kernel_ran(in_this_process):
    def double(x, use_triton=False):
        return product(x, x) if use_triton else x + x

    with pytest.warns(RuntimeWarning, match="launched no Triton kernel"):
        assert_conforms(double, lambda x: x + x, inputs={"x": "3"}, **QUICK)


def test_drawn_cases_that_would_take_long_are_left_out_but_no_shape_of_the_users(
    in_this_process, monkeypatch
):
    monkeypatch.setattr("opconform.devices.triton_emulation.state._STEPS_FOR_A_LAUNCH", 20)

    def total(x):
        out = x.new_zeros(())
        add_up[(triton.cdiv(len(x), 256),)](out, x, len(x), True, 256)
        return out

    drawn = assert_conforms(total, lambda x: x.sum(), inputs={"x": "n"}, **QUICK)
    assert drawn.over_budget and drawn.largest_shapes["x"] < (1000,)
    assert not assert_conforms(total, lambda x: x.sum(), inputs={"x": "1000"}, **QUICK).over_budget


def device_of(kernel, **options):
    backend = Backend("mine", **options)
    backend.kernel("dot", "dense", "dense")(kernel)
    probe(backend)
    return backend.device


def test_with_a_card_the_kernel_runs_on_it(monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(TorchCuda, "probe", lambda self: None)
    assert type(device_of(product)) is type(device_of(product, arrays="torch")) is TorchCuda
    assert type(device_of(product, arrays="torch", device="cpu")) is TorchCpu
    monkeypatch.setenv("TRITON_INTERPRET", "1")
    assert device_of(product).is_emulated


def test_a_kernel_is_found_behind_modules_and_functions():
    class Product(torch.autograd.Function):
        @staticmethod
        def forward(context, a, b):
            return product(a, b)

    class Layer(torch.nn.Module):
        @torch.no_grad()
        def forward(self, a, b):
            return Product.apply(a, b)

    holder = SimpleNamespace(model=torch.nn.Sequential(Layer()))
    assert device_of(lambda a, b: holder.model(a, b), arrays="torch", device="cuda").is_emulated
    assert type(device_of(lambda a, b: a @ b, arrays="torch")) is TorchCpu
    assert device_of(lambda a, b: product(torch.from_numpy(a), b).numpy()).upload(np.ones(1)).dtype == float


def test_a_kernel_that_was_sent_compiles_for_a_gpu():
    from triton.backends.compiler import GPUTarget
    from triton.compiler.compiler import ASTSource, compile

    tuned = triton.autotune([triton.Config({}, num_warps=2), triton.Config({})], [], reset_to_zero=["out"])
    sent = pickle.loads(pickled(tuned(multiply), __name__))
    signature = {"out": "*fp32", "a": "*fp32", "b": "*fp32", "PRECISION": "constexpr"}
    compiled = compile(ASTSource(sent.fn, signature, {"PRECISION": "tf32"}), GPUTarget("cuda", 80, 32))
    assert sent.fn is not multiply and sent.reset_to_zero == ["out"]
    assert ".f32.tf32.tf32.f32" in compiled.asm["ptx"]


BACKEND = """
    import torch, triton, triton.language as tl

    DEVICE = triton.runtime.driver.active.get_active_torch_device()
    backend = Backend("mine", arrays="torch", device="cuda")

    @triton.jit
    def negate(out, x, size, BLOCK: tl.constexpr):
        places = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
        tl.store(out + places, -tl.load(x + places, places < size), places < size)

    @backend.kernel("negative", "dense", dtypes=["float32"], contiguous=True)
    def negative(data):
        assert data.device == DEVICE
        out = torch.empty(data.shape, device=DEVICE)
        negate[(triton.cdiv(data.numel(), 4096),)](out, data, data.numel(), 4096)
        return out
"""


def test_a_backend_file_is_checked_and_labelled(project):
    outcome = project.check(BACKEND, "negative", "--profile", "quick", "--storage", "dense")
    assert outcome.statuses() == {"pass"}
    results = outcome.results()
    assert results["backends"][0]["emulated"] and all(check["emulated"] for check in results["checks"])
