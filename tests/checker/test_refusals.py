"""Calls that the spec refuses reach the kernels that check their own arguments, and no others."""

import pytest

from drawn import native_paths
from opconform.cases.case import Case
from opconform.cases.case_file import decode_case, encode_case
from opconform.cases.drawing.constraints import Constraints
from opconform.cases.drawing.drawer import Drawer
from opconform.cases.recipes.refusals import refused_cases
from opconform.errors import InputError, OperatorError
from opconform.spec.catalog import catalog

KERNEL = """
    @backend.kernel("div_scalar", "dense", dtypes=["int8"], validates={validates})
    def div_scalar(data, *, scalar):
        if {refuses}:
            raise OperatorError("not a divisor")
        return np.trunc(data / scalar).astype(np.int64).astype(np.int8)
"""
OPTIONS = ("div_scalar", "--direction", "forward", "--storage", "dense", "--profile", "quick")
UNFIT = "not isinstance(scalar, int) or not -128 <= scalar <= 127"


def refused(op, dtype):
    return [case for path in native_paths(op) for case in refused_cases(Drawer(path, dtype, Constraints()))]


def test_a_kernel_that_validates_must_refuse_what_the_spec_does(project):
    outcome = project.check(KERNEL.format(validates=True, refuses=UNFIT), *OPTIONS)
    (failure,) = outcome.results()["failures"]
    assert "expected OperatorError: div_scalar: integer division by zero" in failure["message"]
    assert project.run("replay", failure["file"], "--backend", "mine.py").status == 1
    assert (
        project.check(KERNEL.format(validates=True, refuses=f"{UNFIT} or not scalar"), *OPTIONS).status == 0
    )


def test_other_kernels_get_no_such_call(project):
    assert project.check(KERNEL.format(validates=False, refuses=False), *OPTIONS).status == 0


@pytest.mark.parametrize(
    ("op", "dtype", "reason"),
    [
        ("mul_scalar", "int32", "whole scalar"),
        ("clip", "float32", "in order"),
        ("slice", "float32", "before the start"),
        ("fully_connected", "float32", "either a bias"),
        ("sgd_mom_update", "float32", "mom must store all"),
    ],
)
def test_each_kind_of_requirement_is_broken(op, dtype, reason):
    cases = refused(op, dtype)
    assert any(reason in case.refusal for case in cases)
    assert all(decode_case(encode_case(case), catalog()).refusal == case.refusal for case in cases)


def test_the_mark_must_be_true_of_the_call():
    case = refused("div_scalar", "int8")[0]
    with pytest.raises(OperatorError, match="division by zero"):
        Case(case.operator, case.given, case.attrs).flaw()
    with pytest.raises(InputError, match="the spec takes it"):
        decode_case(encode_case(case) | {"attrs": {"scalar": 2}}, catalog())
