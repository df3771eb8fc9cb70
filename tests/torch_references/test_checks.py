"""Whole checks against torch references, and the programs that their failures print."""
# ruff: noqa: E402

import copy
import re
import textwrap
from pathlib import Path

import numpy as np
import pytest

torch = pytest.importorskip("torch")

import torch.nn.functional as F
from torch import nn

from opconform import assert_conforms
from opconform.errors import InputError
from torch_judging import randn, statuses

pytestmark = pytest.mark.slow


@pytest.fixture
def fails(check):
    """The message. Its program must fail too, and pass once the kernel is right."""

    def failing(kernel, reference, complaint, right=None, **options):
        with pytest.raises(AssertionError, match=complaint) as caught:
            check(kernel, reference, **options)
        program = textwrap.dedent(str(caught.value).partition("With torch alone:\n\n")[2])
        assert program.startswith("import torch\n")
        program = re.sub(r"^from .* import .*", "", program, flags=re.MULTILINE)
        with pytest.raises((AssertionError, RuntimeError)):
            exec(program, {"kernel": kernel, "reference": reference})
        exec(program, {"kernel": right or copy.deepcopy(reference), "reference": reference})
        for saved in re.findall(r"torch.load\('(.*)'\)", program):
            Path(saved).unlink()
        return str(caught.value)

    return failing


def cube_with(backward):
    class Cube(torch.autograd.Function):
        @staticmethod
        def forward(context, x):
            context.save_for_backward(x)
            return x * x * x

        @staticmethod
        def backward(context, gradient):
            return backward(gradient, *context.saved_tensors)

    return Cube.apply


def cube(x):
    return x**3


def test_the_ordinary_call_checks_both_passes_in_a_worker():
    kernel = cube_with(lambda gradient, x: 3 * x * x * gradient)
    evidence = assert_conforms(kernel, reference=cube, example=randn((3, 4), grad=True), profile="quick")
    assert evidence.backward
    assert "float32, backward" in repr(evidence)
    assert evidence.smallest_error < 1e-5


def as_if_contiguous(gradient):
    if not all(gradient.stride()):
        return gradient
    return gradient.as_strided(gradient.shape, (gradient.shape[1], 1))


@pytest.mark.parametrize(
    ("backward", "complaint"),
    [
        (lambda gradient, x: torch.zeros_like(x), r"x_grad\[.*is 0.0, expected"),
        (lambda gradient, x: 3 * x * x * as_if_contiguous(gradient), "out_grad .*transposed view"),
        (lambda gradient, x: 3 * x * x * gradient * any(gradient.stride()), "out_grad .*broadcast view"),
    ],
)
def test_a_wrong_backward_pass_fails_even_with_contiguous_inputs(fails, backward, complaint):
    message = fails(cube_with(backward), cube, complaint, example=randn((3, 4), grad=True), contiguous=True)
    assert "contiguous=True" not in message


def test_a_backward_pass_must_leave_its_saved_input_alone(check):
    kernel = cube_with(lambda gradient, x: 3 * x.mul_(x) * gradient)
    with pytest.raises(AssertionError, match="the input x was changed"):
        check(kernel, cube, example=randn((3, 4), grad=True))


def test_a_numpy_reference_takes_a_torch_example_and_checks_its_gradient(fails):
    kernel = cube_with(lambda gradient, x: 2 * x * gradient)
    fails(kernel, lambda x: np.power(x, 3), "x_grad", right=cube, example=randn(3, grad=True))


def test_a_positive_example_does_not_pass_the_identity_as_relu(fails):
    assert "manual_seed" in fails(torch.clone, torch.relu, "expected exactly 0", example=torch.rand(20, 30))


def test_a_fault_that_random_values_miss_gets_its_tensors_in_a_file(fails):
    def kernel(x):
        return x.nan_to_num(0, torch.inf, -torch.inf) if len(x.unique()) > 9 else x.clone()

    assert "torch.load" in fails(kernel, torch.clone, "nan", example=randn((20, 30)))


def test_a_small_bias_is_reproduced_as_a_factor(fails):
    def reference(a, b):
        return (a @ b).tanh() @ b

    example = randn((32, 32), (32, 32), dtype=torch.bfloat16)
    fails(lambda a, b: reference(a, b) * 1.02, reference, "out", example=example)


def masked_scores(ids, table, mask, *, scale, pair):
    scores = (table[ids].float() * pair[0] + pair[1]) * scale
    return {"scores": scores.masked_fill(mask, 0), "best": table.amax(0)}


def test_keywords_nested_tensors_mixed_dtypes_ids_and_masks(check, fails):
    (table,), pair = randn((7, 4), dtype=torch.bfloat16), randn(4, 4)
    example = {
        "ids": torch.tensor([3, 1, 2]),
        "table": table,
        "mask": pair[0] > 0,
        "scale": 0.5,
        "pair": pair,
    }

    def reordered(ids, table, mask, pair, scale):
        return dict(reversed(masked_scores(ids, table, mask, scale=scale, pair=pair).items()))

    def short_of_rows(ids, table, mask, **others):
        return masked_scores(ids.clamp(max=5), table, mask, **others)

    assert check(reordered, masked_scores, example=example).precision == "stepwise"
    fails(short_of_rows, masked_scores, "output1", example=example)


def step(weight, gradient, rate=0.25):
    weight.sub_(rate * gradient)


def test_an_input_that_the_reference_writes_to_is_an_output(check, fails):
    def kernel(weight, gradient):
        weight += gradient / -4

    assert check(kernel, step, example=randn((3, 4), (3, 4))).smallest_error
    fails(lambda weight, gradient: step(weight, gradient, 0.3), step, "expected", example=randn(3, 3))
    fails(
        lambda weight, gradient: step(weight, gradient.div_(4), 1),
        step,
        "gradient was changed",
        example=randn(3, 3),
    )


def test_shapes_vary_within_what_the_reference_takes(check):
    reference = nn.Sequential(nn.Conv1d(2, 3, 4))
    evidence = check(copy.deepcopy(reference), reference, example=randn((2, 2, 6)), inputs={"x": "n c w"})
    assert "c == 2, w >= 4" in repr(evidence)
    assert evidence.largest_shapes["x"] != (2, 2, 6)


def test_patterns_alone_give_the_kernel_torch_tensors(fails):
    def kernel(x):
        return torch.softmax(x, -1) * (x.shape[-1] < 9)

    assert "9 of 9 elements" in fails(kernel, lambda x: torch.softmax(x, -1), "out", inputs={"x": "n w"})


class Norm(nn.Module):
    """Its tensors have other names than the reference's, and it may leave one out."""

    def __init__(self, ignored=None):
        super().__init__()
        self.gain, self.shift = nn.Parameter(torch.ones(3)), nn.Parameter(torch.zeros(3))
        self.register_buffer("running_mean", torch.zeros(3))
        self.register_buffer("running_var", torch.ones(3))
        self.ignored = ignored

    def forward(self, x):
        mean = torch.zeros(3) if self.ignored == "mean" else self.running_mean
        shift = self.shift.detach() + 0 * self.shift if self.ignored == "gradient" else self.shift
        return F.batch_norm(
            x, mean, self.running_var, self.gain, None if self.ignored == "shift" else shift, self.training
        )


@pytest.mark.parametrize(
    ("ignored", "trains", "complaint"),
    [("shift", False, r"out\["), ("mean", False, r"out\["), ("mean", True, "running_mean_after")],
)
def test_parameters_and_statistics_are_drawn_and_shared(fails, ignored, trains, complaint):
    reference = nn.BatchNorm1d(3).train(trains)
    fails(Norm(ignored).train(trains), reference, complaint, Norm().train(trains), example=randn((5, 3)))


def test_a_right_module_passes_and_both_modules_stay_as_they_were(check):
    kernel, reference = Norm(), nn.BatchNorm1d(3)
    before = copy.deepcopy([kernel.state_dict(), reference.state_dict()])
    check(kernel, reference, example=randn((5, 3)))
    torch.testing.assert_close([kernel.state_dict(), reference.state_dict()], before, rtol=0, atol=0)


def test_the_gradients_of_parameters_are_judged():
    example = randn((5, 3), grad=True)
    assert statuses(Norm(), nn.BatchNorm1d(3), example) == ["pass", "pass"]
    assert statuses(Norm("gradient"), nn.BatchNorm1d(3), example) == ["pass", "fail"]


def test_a_kernel_without_a_parameter_of_the_reference_is_refused(check):
    with pytest.raises(InputError, match="no parameter for the reference's bias 3"):
        check(nn.Linear(2, 3, bias=False), nn.Linear(2, 3), example=randn((4, 2)))


def test_a_function_of_ids_alone_gets_error_bounds(check, fails):
    (table,) = randn((20, 4))
    ids = torch.tensor([[4, 9], [7, 7]])
    evidence = check(lambda ids: 1 / (1 + (-table[ids]).exp()), lambda ids: table[ids].sigmoid(), example=ids)
    assert list(evidence.largest_shapes) == ["ids"]
    fails(lambda ids: table[ids].sigmoid() * 1.0001, lambda ids: table[ids].sigmoid(), "out", example=ids)


def test_a_reference_may_read_its_offsets(check):
    def reference(x, starts):
        return torch.cat([part.flip(0) for part in x.tensor_split(starts.tolist()[1:-1])])

    example = (*randn((6, 2)), torch.tensor([0, 2, 6]))
    assert check(reference, reference, example=example).cases > 40


@pytest.mark.parametrize(
    "reference", [lambda x: x[:, :1].softmax(1), lambda x: (x - x.mean(1, True)).mean(1)]
)
def test_a_constant_reference_gives_no_pass(check, reference):
    with pytest.raises(AssertionError, match="the reference is constant"):
        check(reference, reference, example=randn((2, 3)))


def test_a_reference_with_tiny_results_is_not_constant(check):
    assert check(lambda x: x * 1e-20, lambda x: x * 1e-20, example=randn(3)).cases


def test_a_gradient_flows_through_an_input_that_is_written_to():
    def reference(x, y):
        return x.mul_(y).sin()

    def forgetful(x, y):
        return x.mul_(y.detach()).sin() + 0 * y

    example = randn((2, 3), 3, grad=True)
    assert statuses(reference, reference, example) == ["pass", "pass"]
    assert statuses(forgetful, reference, example) == ["pass", "fail"]


def test_a_result_that_is_torchs_own_passes_where_torch_sums_in_16_bits(check):
    def reference(x, weight):
        return F.conv_transpose1d(x, weight)

    example = randn((1, 1, 30), (1, 1, 30), dtype=torch.bfloat16)
    if statuses(reference, reference, example) == ["pass"]:
        pytest.skip("on this processor torch adds the taps of a transposed convolution in float32")
    assert check(reference, reference, example=example).cases


def test_a_tf32_kernel_is_told_the_policy_that_allows_it(check):
    def kernel(a, b):
        return torch.mm(*((x.contiguous().view(torch.int32) & -8192).view(torch.float32) for x in (a, b)))

    with pytest.raises(AssertionError, match='precision="tf32"'):
        check(kernel, torch.mm, example=randn((3, 4), (4, 2)))


def test_the_program_shows_a_read_between_the_elements_of_a_view(fails):
    def ignoring_strides(x):
        room = x.untyped_storage().nbytes() // 4 - x.storage_offset()
        return (x.as_strided(x.shape, (1,)) if x.stride(0) > 1 and room >= len(x) else x) * 2

    fails(ignoring_strides, lambda x: x * 2, "a sliced view", example=randn(5))


def test_a_long_sum_of_logarithms_is_judged_closely(check):
    def divergence(p, q):
        return F.kl_div(p.log(), q, reduction="sum")

    example = [x.softmax(-1) for x in randn((200, 200), (200, 200))]
    assert check(divergence, divergence, example=example).smallest_error < 1e-4


def test_a_roll_along_several_axes_is_followed(fails):
    fails(lambda x: x.roll(1, 0), lambda x: x.roll((1, -2), (0, 1)), "expected", example=randn((3, 5)))
