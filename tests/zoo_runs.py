"""The verdicts of a check on one kernel of the zoo, without the shrinking that follows a failure."""

import re
from contextlib import nullcontext
from dataclasses import replace
from unittest.mock import patch

from opconform import assert_conforms
from opconform.backend.locating import locate
from opconform.cases.outlines.dispatch_path import paths_of
from opconform.cases.recipes.budget import Stage
from opconform.check.backends import backend_of
from opconform.check.case_stream import CaseStream
from opconform.check.examiner import Examiner
from opconform.spec.catalog import catalog
from opconform.worker.process import Limits

_WRONG_RESULTS = {"value", "non-finite", "pattern", "structure", "storage", "memory"}
_SYMPTOMS = {
    "aliasing": {"aliasing", "value", "non-finite", "pattern"},
    "crash": {"crash", "timeout"},
    "error": {"error"},
    "index": {*_WRONG_RESULTS, "error"},
    "memory": {"memory", "value", "non-finite", "crash"},
    "precision": {"value", "non-finite"},
    "request": {*_WRONG_RESULTS, "request"},
    "state": {*_WRONG_RESULTS, "state"},
    "timing": {*_WRONG_RESULTS, "state"},
}
"""By planted kind: the kinds of verdict that it can cause. The other kinds give wrong results."""


class SearchOnly(CaseStream):
    """The part of a check that depends on the seed."""

    def stages(self, drawer, claim):
        return [Stage(1, self.searched(drawer))]


def verdicts(backend, op, profile, seeds, limits, kind=CaseStream, worker=None):
    operator = catalog().operator(op)
    examiner = Examiner(backend, limits, worker=worker)
    with nullcontext() if worker else examiner:
        for path in paths_of(operator):
            stream = kind(backend, path, profile, 0)
            for dtype in operator.dtypes:
                for claim in stream.kernels(dtype) if stream.kernels(dtype) and path.outlines else ():
                    for seed in seeds:
                        cases = replace(stream, seed=seed).for_kernel(claim, dtype)
                        yield from _examined(examiner, cases)


def verdicts_in(worker, source, op, profile, limits=Limits()):  # noqa: B008
    """On seed 0, in a worker that has served other kernels before."""
    located = locate(source)
    return verdicts(backend_of(located, worker.load(located)), op, profile, [0], limits, worker=worker)


def _examined(examiner, cases):
    routed = ((label, case, route) for label, case in cases if (route := examiner.route(case)))
    return (verdict for _, verdict in examiner.examine_all(routed))


def failure_of_model_kernel(entry, seeds, **options):
    """The failure's text or None, and the evidence's. Seed 0 is a whole check, and the others search."""
    evidence = ""
    with patch("opconform.check.job.INLINE_SHRINK_S", 0):
        try:
            if 0 in seeds:
                evidence = repr(assert_conforms(entry.kernel, **entry.options, **options))
            if later := [seed for seed in seeds if seed]:
                with patch("opconform.check.job.CaseStream", _searching(later)):
                    assert_conforms(entry.kernel, **entry.options, **options)
        except Exception as error:
            return f"{error}" if isinstance(error, AssertionError) else f"ERROR {error!r}", ""
    return None, evidence


def _searching(seeds):
    class Searches(CaseStream):
        def for_kernel(self, claim, dtype):
            for seed in seeds:
                yield from SearchOnly(**vars(self) | {"seed": seed}).for_kernel(claim, dtype)

    return Searches


def shows_its_fault(entry, kind, message):
    """Whether the planted fault gives such a failure. A slip in the zoo would be an exception."""
    if kind == "exception":
        return entry.raises is not None and message.startswith(f"raised {entry.raises.__name__}")
    return kind in _SYMPTOMS.get(entry.kind, _WRONG_RESULTS)


def is_planted(failure):
    """Whether a model kernel failed on a value. An exception or a wrong shape would be a slip in the zoo."""
    return bool(failure and re.match(r"FAIL .*\n  \w+(\[[\d, ]*\])? is ", failure))
