"""Under the interpreter a kernel means what it means on a GPU. These run in this process."""

import numpy as np
import pytest

from opconform import Unsupported
from opconform.devices.triton_arrays import TritonEmulated
from opconform.devices.triton_emulation.state import Emulation, KernelFault, emulating

torch = pytest.importorskip("torch")
triton = pytest.importorskip("triton")

import triton.language as tl  # noqa: E402
from triton.language import load  # noqa: E402
from triton.language.extra import libdevice  # noqa: E402

pytestmark = pytest.mark.slow

X = torch.from_numpy(np.random.default_rng(0).standard_normal((16, 16), np.float32))


def emulated(function, **emulation):
    with emulating(Emulation(**emulation)):
        return TritonEmulated().running(function, None)()


@triton.jit
def on_tile(out, x, scalar, BODY: tl.constexpr):
    places = tl.arange(0, 16)[:, None] * 16 + tl.arange(0, 16)
    tl.store(out + places, BODY(load(x + places), scalar))


def applied(body, x, scalar=0.1, dtype=None):
    out = torch.empty(16, 16, dtype=dtype or x.dtype)
    emulated(lambda: on_tile[(1,)](out, x, scalar, body))
    return out


@triton.jit
def square_less_self(x, _):
    return tl.where(x < -0.5, -x, x * x - x)


@triton.jit
def scaled(x, scale):
    return x * scale


@triton.jit
def both(x, _):
    return tl.where(x > 0 and x < 1, max(x, 0.5), 0)


@triton.jit
def counted(x, _):
    for step in range(-3, 0):
        x += (step % 2).to(tl.float32)
    return x


@triton.jit
def library(x, _):
    return libdevice.tanh(x) + tl.extra.cuda.libdevice.pow(x, 2.0) + libdevice.erf(x)


@triton.jit
def product(x, _):
    return tl.dot(x, x.T)


@triton.jit
def exact_product(x, _):
    return tl.dot(x, x.T, input_precision="ieee")


@triton.jit
def larger(a, b):
    if a > b:
        return a
    return b


@triton.jit
def recurrence(decay, total, next_decay, term):
    return decay * next_decay, total * next_decay + term


@triton.jit
def reduced(x, _):
    return x.sum(0)[None, :] + tl.argmax(x, 1, keep_dims=True) + tl.reduce(x, 1, larger)[:, None] + tl.min(x)


@triton.jit
def scanned(x, decay):
    return tl.associative_scan((tl.zeros_like(x) + decay, x), 1, recurrence)[1] + tl.cumsum(
        x, 0, reverse=True
    )


@triton.jit
def ordered(x, _):
    return tl.sort(x)


@triton.jit
def through_fp8(x, _):
    return (x * 300).to(tl.float8e4nv).to(tl.float32)


def cut_to_tf32(x):
    return (x.view(torch.int32) & -(1 << 13)).view(torch.float32)


HALF, BRAIN = X.half(), X.bfloat16()
DECAYS = torch.tril(0.1 ** (torch.arange(16.0)[:, None] - torch.arange(16)))


@pytest.mark.parametrize(
    ("body", "x", "expected"),
    [
        (square_less_self, BRAIN, torch.where(BRAIN < -0.5, -BRAIN, BRAIN * BRAIN - BRAIN)),
        (scaled, X, (X * 0.1).bfloat16()),
        (scaled, HALF, HALF.float() * 0.1),
        (both, X, torch.where((X > 0) & (X < 1), X.clamp(min=0.5), 0)),
        (counted, X, X - 2),
        (library, X, X.tanh() + X**2 + X.erf()),
        (product, BRAIN, BRAIN.float() @ BRAIN.float().T),
        (product, X, cut_to_tf32(X) @ cut_to_tf32(X).T),
        (exact_product, X, X @ X.T),
        (reduced, X, X.sum(0) + X.argmax(1, keepdim=True) + X.amax(1, keepdim=True) + X.min()),
        (scanned, X, X @ DECAYS.T + X.flip(0).cumsum(0).flip(0)),
        (ordered, X, X.sort().values),
        (through_fp8, X, (X * 300).clamp(-448, 448).to(torch.float8_e4m3fn).float()),
    ],
    ids=lambda value: getattr(value, "__name__", None) or str(value.dtype),
)
def test_a_tile_gets_what_a_gpu_would_compute(body, x, expected):
    torch.testing.assert_close(applied(body, x, dtype=expected.dtype), expected, rtol=2e-6, atol=4e-6)


@triton.jit
def total(out, x):
    tl.atomic_add(out + tl.arange(0, 4) // 2, tl.load(x + tl.program_id(0) * 4 + tl.arange(0, 4)))


@pytest.mark.parametrize("dtype", [torch.bfloat16, torch.float16, torch.float32, torch.int32])
def test_atomics_add(dtype):
    out = torch.zeros(2, dtype=dtype)
    emulated(lambda: total[(2,)](out, torch.arange(8).to(dtype)))
    assert out.tolist() == [10, 18]


@triton.jit
def leaves_early(x, _):
    for _step in range(4):
        break
    return x


@triton.jit
def assembly(x, _):
    return tl.inline_asm_elementwise("mov.b32 $0, $1;", "=r,r", [x], tl.float32, True, 1)


def test_what_python_runs_but_the_compiler_refuses_fails():
    with pytest.raises(triton.CompilationError):
        applied(leaves_early, X)


def test_what_only_a_gpu_can_run_is_declined():
    with pytest.raises(Unsupported, match="needs a GPU"):
        applied(assembly, X)


def test_an_address_outside_the_tensors_is_not_followed():
    with pytest.raises(KernelFault, match="stores to 1 addresses outside"):
        emulated(lambda: on_tile[(1,)](torch.empty(255), X, 0.1, scaled))


def test_a_grid_that_cuda_refuses_fails():
    with pytest.raises(KernelFault, match="refuses the grid"):
        emulated(lambda: total[(1, 65_536)](X, X))


def test_a_launch_is_declined_while_a_clock_runs():
    with pytest.raises(Unsupported, match="never timed"):
        emulated(lambda: total[(1,)](X, X), is_timed=True)


def test_a_kernel_may_be_compiled_first_and_launched_later():
    out = torch.empty_like(X)

    def launch():
        compiled = on_tile.warmup(out, X, 2.0, BODY=scaled, grid=(1,))
        compiled._init_handles()
        compiled[(1, 1, 1)](out, X, 2.0, scaled)

    emulated(launch)
    assert torch.equal(out, 2 * X)


def test_the_code_around_a_kernel_sees_a_gpu_forward_and_backward():
    seen = []

    class Double(torch.autograd.Function):
        @staticmethod
        def forward(context, x):
            with torch.cuda.device(x.device):
                return x.cuda() + x.to("cuda:0") + torch.zeros(1, device=x.device)

        @staticmethod
        def backward(context, gradient):
            seen.append((gradient.is_cuda, gradient.device))
            return gradient * torch.full((1,), 2.0, device="cuda")

    x = X.clone().requires_grad_()
    emulated(lambda: Double.apply(x).sum().backward())
    assert seen == [(True, triton.runtime.driver.active.get_active_torch_device())]
    assert torch.equal(x.grad, torch.full_like(X, 2)) and not x.is_cuda


@triton.jit
def by_descriptor(out, x):
    source = tl.make_tensor_descriptor(x, [16, 16], [16, 1], [16, 32])
    tl.make_tensor_descriptor(out, [16, 16], [16, 1], [16, 32]).store([0, 0], source.load([0, 0]) * 2)


@triton.jit
def by_block_pointer(out, x):
    values = tl.load(tl.make_block_ptr(x, (16, 16), (16, 1), (0, 0), (16, 32), (1, 0)), boundary_check=(1,))
    tl.store(
        tl.make_block_ptr(out, (16, 16), (16, 1), (0, 0), (16, 32), (1, 0)), values * 2, boundary_check=(1,)
    )


@pytest.mark.parametrize("kernel", [by_descriptor, by_block_pointer], ids=lambda kernel: kernel.__name__)
def test_a_block_may_hang_over_the_edge(kernel):
    if kernel is by_block_pointer and "removed" in tl.make_block_ptr.__doc__:
        pytest.skip("this Triton has no block pointers")
    out = torch.empty_like(BRAIN)
    emulated(lambda: kernel[(1,)](out, BRAIN))
    assert torch.equal(out, 2 * BRAIN)
