"""Cases with their expected results, for a test in any language. docs/formats.md describes a record."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, groupby
from pathlib import Path
from typing import Any

import numpy as np

from opconform.cases.case import Case
from opconform.cases.case_file import case_line, encode_case
from opconform.cases.drawing.constraints import Constraints
from opconform.cases.drawing.drawer import Drawer
from opconform.cases.outlines.dispatch_path import DispatchPath
from opconform.cases.profile import Profile
from opconform.cases.recipes.boundary import boundary_recipes
from opconform.cases.recipes.search import searched_recipes
from opconform.check.examiner import is_huge
from opconform.files import safe_name, write_atomically
from opconform.judge.bounds import Allowances, Bounded
from opconform.judge.oracle import Oracle
from opconform.judge.values import accepted_range
from opconform.runs.selection import Selection
from opconform.tensors.containers import Array, Tensor, arrays_of, is_sparse, values_of, with_values
from opconform.tensors.dtypes import cast, dtype_name, is_float
from opconform.tensors.records import encode_number, encode_tensor

FORMAT = 1

_PLAIN_CALLS = Constraints(requests=("write",), takes_out=False, layouts=("contiguous",))


@dataclass(frozen=True)
class Export:
    selection: Selection
    profile: Profile
    seed: int
    most_values: int
    """A case with a longer array is left out."""

    def write(self, directory: Path) -> Iterator[tuple[Path, int]]:
        """One file for each operator, and how many cases it has."""
        native = [
            (path, dtypes) for path, dtypes in self.selection.paths() if path.rule and path.is_reachable()
        ]
        for name, group in groupby(native, lambda entry: entry[0].operator.name):
            with np.errstate(all="ignore"):
                records = [
                    one for path, dtypes in group for dtype in dtypes for one in self._records(path, dtype)
                ]
            if lines := list(dict.fromkeys(map(case_line, records))):
                write_atomically(file := directory / f"{safe_name(name)}.jsonl", "".join(lines))
                yield file, len(lines)

    def _records(self, path: DispatchPath, dtype: str) -> Iterator[dict[str, Any]]:
        drawer = Drawer(path, dtype, _PLAIN_CALLS)
        recipes = (
            boundary_recipes(drawer, self.profile),
            searched_recipes(drawer, self.seed, self.profile.searched),
        )
        for drawn in filter(None, map(drawer.draw, chain(*recipes))):
            case = Case(drawn.operator, drawn.given, drawn.attrs, drawn.wrt)
            if self._fits(case.given) and not is_huge(case):
                oracle = Oracle(case.plan, case.inputs, (None,) * len(case.outputs), Allowances())
                if oracle.refusal or self._fits(oracle.outputs(0)):
                    yield _record(case, oracle)

    def _fits(self, tensors: Sequence[Tensor | None]) -> bool:
        arrays = (array for tensor in tensors if tensor is not None for array in arrays_of(tensor))
        return all(array.size <= self.most_values for array in arrays)


def _record(case: Case, oracle: Oracle) -> dict[str, Any]:
    operator, count = case.operator, len(case.operator.spec.inputs)
    record = encode_case(case) | {"export": FORMAT, "inputs": list(map(_tensor, case.given[:count]))}
    if operator.is_backward:
        record["out_grads"] = list(map(_tensor, case.given[count:]))
        pairs = zip(operator.inputs, case.inputs, strict=True)
        record["saved"] = {name: _tensor(tensor) for name, tensor in pairs if name in operator.spec.outputs}
    if oracle.refusal:
        return record | {"error": oracle.refusal}
    outputs = enumerate(case.plan.outputs)
    return record | {"expected": [info and _expected(oracle, at, info.dtype) for at, info in outputs]}


def _expected(oracle: Oracle, output: int, dtype: str) -> dict[str, Any]:
    tensor, plan = oracle.outputs(0)[output], oracle.plan
    values = values_of(tensor)
    record = _tensor(
        with_values(tensor, cast(values.value if isinstance(values, Bounded) else values, dtype))
    )
    if is_sparse(tensor):
        record["may_omit"] = plan.rule is not None and plan.rule.pattern == "within"
    forms = [values_of(oracle.outputs(form)[output]) for form in range(oracle.form_count)]
    if len(forms) == 1 and not isinstance(values, Bounded):
        return record | {"signed_zeros": plan.operator.direction.accuracy.signed_zeros}
    ranges = [accepted_range(form, dtype) for form in forms]
    return record | {"ranges": [{"low": _numbers(low), "high": _numbers(high)} for low, high in ranges]}


def _tensor(tensor: Tensor) -> dict[str, Any]:
    return encode_tensor(tensor) | {"data": _numbers(values_of(tensor)), "dtype": dtype_name(tensor.dtype)}


def _numbers(values: Array) -> list[Any]:
    """In full, so that a reader needs no arithmetic narrower than a double to compare them."""
    wide = values.astype(np.float64) if is_float(values.dtype) else values
    return list(map(encode_number, wide.ravel().tolist()))
