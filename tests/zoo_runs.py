"""The verdicts of a check on one kernel of the zoo, without the shrinking that follows a failure."""

from dataclasses import replace

from opconform.cases.path import paths_of
from opconform.cases.search import searched_recipes
from opconform.check.examiner import Examiner
from opconform.check.supply import Supply
from opconform.spec.catalog import catalog


class SearchOnly(Supply):
    """The part of a check that depends on the seed."""

    def recipes(self, drawer, claim):
        return searched_recipes(drawer, self.seed, self.profile.searched)


def verdicts(subject, op, profile, seeds, limits, kind=Supply):
    operator = catalog().operator(op)
    with Examiner(subject, limits) as examiner:
        for path in paths_of(operator):
            supply = kind(subject, path, profile, 0)
            for dtype in operator.dtypes:
                for claim in supply.kernels(dtype) if supply.kernels(dtype) and path.outlines else ():
                    for seed in seeds:
                        cases = replace(supply, seed=seed).for_kernel(claim, dtype)
                        yield from _examined(examiner, cases)


def _examined(examiner, cases):
    routed = ((label, case, route) for label, case in cases if (route := examiner.route(case)))
    return (verdict for _, verdict in examiner.examine_all(routed))
