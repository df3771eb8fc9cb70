"""Why `assert_conforms` raises: a kernel failed, or its cases showed nothing."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from textwrap import indent

import numpy as np
from rich.console import Console

from opconform.cases.case import Case
from opconform.check.examiner import Examiner
from opconform.judge.bounds import Bounded
from opconform.report.terminal import print_failure
from opconform.results.model import Check, Failure
from opconform.spec.formula import if_followed
from opconform.spec.functions import apply
from opconform.spec.operator import BACKWARD
from opconform.tensors.dtypes import is_float
from opconform.testing.improvising import Sketch
from opconform.tracing.stand_in import centre

CONSTANT = "nothing was checked: the reference is constant, whatever its inputs hold"

_MODERATE = 1e4
_SAME = 1e-9
"""On moderate inputs, the oracle's own rounding moves a constant result by less."""


def failed(failures: Sequence[Failure], sketch: Sketch | None) -> str:
    for failure in failures:
        if (
            sketch
            and sketch.non_finite != "open"
            and failure.kind == "non-finite"
            and ".finite" in failure.condition
        ):
            failure.clues.append(
                'If no input is ever NaN or infinite, not even as a mask, pass non_finite="open".'
            )
        elif "strided" in failure.condition and _has_strided_input(failure):
            failure.clues.append("If inputs are always contiguous, pass contiguous=True.")
    return "\n\n".join(map(_with_program, failures))


def _has_strided_input(failure: Failure) -> bool:
    """Autograd hands on gradients in any layout, so no caller can promise that those are contiguous."""
    views = [name for name, text in failure.tensors if text.endswith("view)")]
    return not (failure.op.endswith(BACKWARD) and views and all(name.endswith("_grad") for name in views))


def failures_as_text(failures: Sequence[Failure]) -> str:
    console = Console(color_system=None, soft_wrap=True, force_jupyter=False)
    with console.capture() as captured:
        for failure in failures:
            print_failure(console, failure)
    return captured.get().rstrip()


def _with_program(failure: Failure) -> str:
    program = f"\n\n  With torch alone:\n\n{indent(failure.snippet, '    ')}" if failure.snippet else ""
    return failures_as_text([failure]) + program


def idle(checks: Sequence[Check], dtypes: Sequence[str], sketch: Sketch | None) -> str:
    direction = ", backward" * any(check.op.endswith(BACKWARD) for check in checks)
    for dtype in dtypes:
        own = [check for check in checks if check.dtype == dtype and check.served == "native"]
        if blind := next((check for check in own if check.blind), None):
            return f"nothing was checked in {dtype}{direction}: {blind.reason}"
        passed = [check for check in own if check.status == "pass"]
        if not passed:
            cause = next((check.reason for check in own if check.reason), _why_no_case(sketch))
            return f"nothing was checked in {dtype}{direction}: {cause}"
        if sketch and not any(check.nontrivial for check in passed):
            return f"nothing was checked in {dtype}{direction}: returning zeros would have passed every case"
    return ""


def _why_no_case(sketch: Sketch | None) -> str:
    if sketch is None:
        return (
            "no call of this operator fits `storage` and `when`. `opconform show OP` lists its rules, "
            "shapes and attributes. Loosen `when` until it admits some of those, with at most five axes"
        )
    shapes = ", ".join(
        f"{name}: {given.get('shape') if isinstance(given, Mapping) else given!r}"
        for name, given in sketch.inputs.items()
    )
    condition = f" and `{sketch.when}`" if sketch.when else ""
    return (
        f"no lengths were found that fit the shapes ({shapes}){condition}. If there are some, give one "
        "valid call as `example`, or write its lengths as numbers in `inputs`. Otherwise loosen `when`"
    )


def without_input(name: str, checks: Sequence[Check], failures: Sequence[Failure]) -> None:
    """Take out all mention of an input that the user never gave."""
    for check in checks:
        check.largest_shapes.pop(name, None)
        check.equivalents = [mutant for mutant in check.equivalents if name not in mutant.split()]
        check.survivors = [mutant for mutant in check.survivors if name not in mutant.split()]
    for failure in failures:
        failure.tensors = [line for line in failure.tensors if line[0] != name]


@dataclass
class Variety:
    """It finds a reference that gives the same result whatever its inputs hold."""

    examiner: Examiner
    watches: bool
    _tries: int = 0

    def look_at(self, case: Case) -> None:
        oracle = self.examiner.oracles.get(case) if self.watches else None
        if oracle is None or oracle.refusal:
            return
        # A reference that takes a logarithm gives only NaN for the other sign.
        factor = 0.7 if self._tries % 2 else -0.7
        others = [
            np.roll(x, 1).astype(float) * factor if is_float(x.dtype) else np.zeros_like(x)
            for x in case.given
        ]
        results = if_followed(lambda: apply(case.operator.reference(None), others, case.attrs))
        is_moderate = not any((np.abs(x) > _MODERATE).any() for x in case.given if is_float(x.dtype))
        for own, other in zip(oracle.outputs(0), results or (), strict=False):
            reach = own.tolerance() if isinstance(own, Bounded) else np.zeros(0)
            noise = 4 * reach[np.isfinite(reach)].max(initial=0)
            if is_moderate:  # The sound bound of a deep formula may be wider than its results.
                noise = np.minimum(noise, _SAME * (1 + np.abs(other)))
            gaps = np.abs(np.subtract(centre(own), other, dtype=np.longdouble))
            self.watches &= not (
                np.isfinite(gaps) & (gaps > noise) & (is_moderate or np.isfinite(reach).all())
            ).any()
        self._tries += results is not None

    @property
    def complaint(self) -> str:
        return CONSTANT if self.watches and self._tries else ""
