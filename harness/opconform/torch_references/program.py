"""A short program that reproduces a failure with torch alone."""

import math
import re
import sys
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from opconform.cases.case import Case
from opconform.check.examiner import Examiner
from opconform.judge.verdict import Verdict
from opconform.tensors.dtypes import is_float
from opconform.testing.arguments import Function
from opconform.testing.pair import Request
from opconform.torch_references.kernel import TorchKernel
from opconform.torch_references.reference import TracedReference
from opconform.torch_references.tensor_source import laid_out, literal, number, shortened

_VAST = 1e6
_CHANGED = re.compile(r"the input (\w+) was changed")


class _Text(str):
    """Source code, which is shown as it is inside a tuple or a dict."""

    __slots__ = ()
    __repr__ = str.__str__


@dataclass(frozen=True)
class ProgramWriter:
    request: Request
    kernel: TorchKernel
    paths: Sequence[str] | None
    """The subscripts that reach each returned tensor, if they are known."""
    reference: TracedReference | None
    """None if it is not written in torch. The program then has the expected number."""

    def __call__(self, case: Case, verdict: Verdict, examiner: Examiner) -> str | None:
        """None for a fault that only the harness's instruments show, such as a write out of bounds."""
        is_plain = not case.primer and case.repeats == 1 and "distant" not in case.layouts.values()
        if not is_plain or self._observed(case, verdict) is None:
            return None
        texts = {name: literal(x) for name, x in zip(case.operator.given, case.given, strict=True)}
        start: list[str] = []
        if long := [name for name, text in texts.items() if text is None]:
            case, verdict, start, more = shortened(case, verdict, long, examiner)
            texts |= more
        if (observed := self._observed(case, verdict)) is None:
            return None
        body = [
            *start,
            *self._inputs(case, texts),
            *self._call(case, texts),
            *[f"return {observed}"] * bool(observed),
        ]
        body = [line for line in body if not re.fullmatch(r"(\w+) = \1", line)]
        lines = ["import torch", *self._imports(), "", f"def run(function{self._names_parameter()}):"]
        return "\n".join([*lines, *(f"    {line}" for line in body), "", *self._check(verdict, observed)])

    def _imports(self) -> list[str]:
        functions = {"kernel": self.request.kernel} | (
            {"reference": self.request.reference} if self.reference else {}
        )
        found = {role: _import_line(function, role) for role, function in functions.items()}
        missing = " and ".join(f"`{role}`" for role, line in found.items() if line is None)
        return [*filter(None, found.values()), *[f"# Define {missing} as for the check."] * bool(missing)]

    @property
    def _state_names(self) -> list[str]:
        return [holders[0].name for holders in self.kernel.state]

    @property
    def _is_renamed(self) -> bool:
        return self.reference is not None and list(self.reference.state) != self._state_names

    def _names_parameter(self) -> str:
        return ", names" * self._is_renamed

    def _state(self, at: int) -> str:
        """The module's tensor that is this input."""
        at -= self.kernel.count
        return f"state[{f'names[{at}]' if self._is_renamed else repr(self._state_names[at])}]"

    def _tensor(self, case: Case, name: str, texts: dict[str, Any]) -> str:
        array, text = case.given[case.operator.given.index(name)], texts[name]
        if case.twin and case.twin.name == name and case.twin.of in self.request.names:
            return f"{case.twin.of}.detach(){'.T' * case.twin.transposed}"
        if device := (self.request.example.options if self.request.example else self.request.options).get(
            "device"
        ):
            text += f".to({str(device)!r})"
        return laid_out(text, array, case.layouts.get(name, "contiguous"))

    def _inputs(self, case: Case, texts: dict[str, Any]) -> list[str]:
        names, kernel, lines = list(case.operator.spec.inputs), self.kernel, []
        for at, name in enumerate(names[: kernel.count]):
            text = self._tensor(replace(case, layouts={}) if kernel.contiguous else case, name, texts)
            lines.append(f"{name} = {text}" + ".requires_grad_()" * (at in kernel.wrt))
        if kernel.state:
            if case.plan.dtype != kernel.own_dtype:
                lines.append(f"function.to(torch.{case.plan.dtype})")
            lines.append("state = function.state_dict(keep_vars=True)")
        for at, name in list(enumerate(names))[kernel.count : kernel.count + len(kernel.state)]:
            lines.append(f"{self._state(at)}.data.copy_({texts[name]})")
        return lines

    def _call(self, case: Case, texts: dict[str, Any]) -> list[str]:
        operator, kernel = case.operator, self.kernel
        names = list(operator.spec.inputs)[: kernel.count]
        copied = [at for at in kernel.written if at in kernel.wrt and at < kernel.count]
        lines = [f"{names[at]}_after = {names[at]}.clone()" for at in copied]
        positional, keywords = kernel.arguments.filled(
            [_Text(name + "_after" * (at in copied)) for at, name in enumerate(names)]
        )
        arguments = [*map(repr, positional), *(f"{key}={x!r}" for key, x in (keywords | case.attrs).items())]
        lines.append(f"result = function({', '.join(arguments)})")
        if operator.is_backward:
            flowing = kernel.differentiable or [
                is_float(x.dtype) for x in case.given[len(operator.spec.inputs) :]
            ]
            used = [at for at, flows in enumerate(flowing) if flows]
            seeds = [operator.out_grads[at] for at in used]
            lines += [f"{name} = {self._tensor(case, name, texts)}" for name in seeds]
            ends = ", ".join(self._output(case, at) for at in used)
            leaves = ", ".join(self._input(case, at) for at in case.plan.attrs["wrt"])
            tensors = f"[{ends}], [{leaves}], [{', '.join(seeds)}]"
            lines.append(f"gradients = torch.autograd.grad({tensors}, materialize_grads=True)")
        return lines

    def _input(self, case: Case, at: int) -> str:
        return list(case.operator.spec.inputs)[at] if at < self.kernel.count else self._state(at)

    def _output(self, case: Case, at: int) -> str:
        count = len(case.operator.spec.outputs) - len(self.kernel.written)
        if at < count:
            return "result" + (self.paths[at] if self.paths else f"[{at}]" * (count > 1))
        own = self.kernel.written[at - count]
        if own >= self.kernel.count:
            return self._state(own).replace("state", "function.state_dict()", 1) + ".clone()"
        return self._input(case, own) + "_after" * (own in self.kernel.wrt)

    def _observed(self, case: Case, verdict: Verdict) -> str | None:
        """What shows the fault. It is empty if the call itself fails."""
        operator = case.operator
        if verdict.kind in ("exception", "crash", "timeout"):
            return None if "the kernel " in verdict.message or "changed a result" in verdict.message else ""
        if (changed := _CHANGED.match(verdict.message)) and self.reference:
            return changed[1]
        if verdict.expected is None or (verdict.wrong is None and not self.reference):
            return None
        name = re.split(r"\W", verdict.message)[0]
        at = operator.outputs.index(name) if name in operator.outputs else 0
        whole = (
            f"gradients[{case.plan.attrs['wrt'].index(at)}]"
            if operator.is_backward
            else self._output(case, at)
        )
        if verdict.wrong is None or not verdict.wrong.ndim or self._is_scaled(verdict):
            return whole
        return whole + str([int(n) for n in np.unravel_index(np.argmax(verdict.wrong), verdict.wrong.shape)])

    def _is_scaled(self, verdict: Verdict) -> bool:
        """Such an error may be no larger than rounding in any one element."""
        return "the result is scaled" in verdict.message and self.reference is not None

    def _check(self, verdict: Verdict, observed: str) -> list[str]:
        own, other = (
            f", {list(names)!r}" * self._is_renamed
            for names in (self._state_names, self.reference.state if self.reference else ())
        )
        got, wanted = f"run(kernel{own})", f"run(reference{other})"
        if not observed:
            return [got]
        if verdict.wrong is None:
            return [f"torch.testing.assert_close({got}, {wanted}, equal_nan=True)"]
        found, expected = (np.asarray(x, np.float64) for x in (verdict.observed, verdict.expected))
        if self._is_scaled(verdict):
            finite = np.isfinite(found * expected)
            factor = found[finite] @ expected[finite] / (expected[finite] @ expected[finite]) - 1
            return [
                f"got, expected = {got}.double(), {wanted}.double()",
                "factor = (got * expected).nansum() / (expected * expected).nansum()",
                f"assert abs(factor - 1) < {abs(factor) / 2:.2g}, f'the result is scaled by {{factor}}'",
            ]
        worst = int(np.argmax(verdict.wrong))
        seen, right = float(found.flat[worst]), float(expected.flat[worst])
        # Half the error lies between what rounding explains and what was seen.
        allowed = next(gap / 2 for gap in (abs(seen - right), abs(right), 0) if math.isfinite(gap))
        # A vast error may come from the check's filler, which the program's memory does not hold.
        if allowed > _VAST * (size := max(abs(right), 1)):
            allowed = size / 4
        wanted = f"{wanted}.item()" if self.reference else number(right)
        return [
            f"torch.testing.assert_close({got}.item(), {wanted}, rtol=0, atol={allowed:.2g}, equal_nan=True)"
        ]


def _import_line(function: Function, role: str) -> str | None:
    name, module = getattr(function, "__name__", ""), getattr(function, "__module__", None) or ""
    for public in ("torch.nn.functional", "torch", "torch.special", "torch.linalg", module):
        if public != "__main__" and getattr(sys.modules.get(public), name, None) is function:
            return f"from {public} import {name}" + f" as {role}" * (name != role)
    return None
