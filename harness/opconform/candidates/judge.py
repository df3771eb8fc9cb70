"""`opconform.CandidateJudge`."""

import os
import time
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from opconform.candidates.for_operator import OperatorJudge
from opconform.candidates.steps import FileJudge, Options
from opconform.cases.profile import PROFILES
from opconform.errors import InputError, Unavailable, suggestion
from opconform.runs.selection import Selection
from opconform.tensors.dtypes import DTYPES
from opconform.worker.process import Limits
from opconform.workloads.choosing import UserWorkloads

PathLike = str | os.PathLike[str]


class CandidateJudge:
    """Judges files for one operator or one problem, each in a process of its own. See docs/candidates.md."""

    def __init__(
        self,
        op: PathLike,
        *,
        baseline: str | None = "reference",
        dtypes: Iterable[str] = (),
        storage: Iterable[str] = (),
        directions: Iterable[str] = (),
        workloads: Iterable[PathLike] = (),
        inputs: Mapping[str, PathLike] | None = None,
        scale: float = 1.0,
        max_elements: int | None = None,
        device: str | None = None,
        profile: str = "default",
        precision: str | None = None,
        atol: float = 0.0,
        rtol: float = 0.0,
        seed: int = 0,
        timeout: float = Limits.timeout_s,
        memory_limit: int | None = None,
    ) -> None:
        name = os.fspath(op)
        selection = Selection(
            (name,), dtypes=_listed(dtypes), storage=_listed(storage), directions=_listed(directions)
        )
        for noun, word, known in [
            ("profile", profile, tuple(PROFILES)),
            *(("dtype", one, DTYPES) for one in selection.dtypes),
        ]:
            if word not in known:
                raise InputError(f"unknown {noun} '{word}'.{suggestion(word, known)}")
        options = Options(PROFILES[profile], precision, atol, rtol, seed, timeout, memory_limit, baseline)
        files = {name: Path(path) for name, path in (inputs or {}).items()}
        own = UserWorkloads(tuple(map(Path, _listed(workloads))), files)
        self._judge: FileJudge
        if is_problem(name):
            given = {
                "storage": selection.storage,
                "workloads": own.files,
                "inputs": files,
                "scale": scale != 1,
            }
            _require_none(given | {"baseline": baseline not in (None, "reference")}, "a problem's file")
            self._judge = _problem_judge(Path(name), selection, max_elements, device, options)
        else:
            _require_none({"max_elements": max_elements, "device": device}, "an operator")
            self._judge = OperatorJudge(selection, own, scale, options)

    def __enter__(self) -> "CandidateJudge":
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        self._judge.close()
        self._judge.cache.clear()

    def judge(self, candidate: PathLike) -> dict[str, Any]:
        """Whatever is wrong with the candidate is in the answer, and is never raised."""
        line, start = self._judge.line_for(os.fspath(candidate)), time.monotonic()
        with np.errstate(all="ignore"):
            backend = self._judge.check(line) if line.verdict == "pass" else None
            line.check_s = round(time.monotonic() - start, 3)
            if backend and self._judge.options.baseline:
                line.stage = "timing"
                self._judge.time(backend, line)
        line.stage = "done" if line.verdict == "pass" else line.stage
        return line.as_dict()


def is_problem(name: str) -> bool:
    return name.lower().endswith(".py")


def _problem_judge(
    path: Path, selection: Selection, max_elements: int | None, device: str | None, options: Options
) -> FileJudge:
    if not path.is_file():
        raise InputError(f"{path}: no such problem file")
    try:
        from opconform.candidates.for_problem import ProblemJudge
    except ModuleNotFoundError as error:
        if error.name != "torch":
            raise
        raise Unavailable("a problem's file needs torch. Install it with pip install torch") from None
    return ProblemJudge(path, selection, max_elements, device, options)


def _require_none(given: Mapping[str, Any], subject: str) -> None:
    if name := next((name for name, value in given.items() if value), None):
        raise InputError(f"the option {name.replace('_', '-')} does not apply to {subject}")


def _listed(given: Any) -> tuple[Any, ...]:
    return (given,) if isinstance(given, str | os.PathLike) else tuple(given)
