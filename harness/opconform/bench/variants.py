"""One set of inputs for a workload, and what they should give."""

import secrets

from opconform.errors import InputError, OperatorError
from opconform.judge.bounds import Allowances
from opconform.judge.oracle import Oracle, Outputs
from opconform.spec.evaluation import evaluate_plainly
from opconform.spec.plan import densified
from opconform.tensors.containers import Tensor
from opconform.tensors.convert import to_dense
from opconform.workloads.task import Task
from opconform.workloads.tensors import variant


class Variant:
    """One set of inputs for a workload. Number 0 comes from the seed alone."""

    def __init__(self, task: Task, seed: int, number: int = 0) -> None:
        self.task, self.seed = task, seed
        self.case = variant(task, seed, number)
        self._oracles: dict[Allowances, Oracle] = {}

    def unseen(self) -> "Variant":
        """No seed gives it again, or a kernel could keep its result in a file for the next run."""
        return Variant(self.task, self.seed, 1 + secrets.randbits(64))

    def oracle(self, allowances: Allowances) -> Oracle:
        if allowances not in self._oracles:
            case = self.case
            oracle = Oracle(case.plan, case.inputs, (None,) * len(case.outputs), allowances)
            if oracle.refusal:
                raise self._invalid(oracle.refusal)
            self._oracles[allowances] = oracle
        return self._oracles[allowances]

    def forget_oracles(self) -> None:
        self._oracles.clear()

    def plain_outputs(self, inputs: tuple[Tensor, ...] | None = None) -> Outputs:
        """The reference's, without error bounds. If the call falls back they are dense."""
        plan, inputs = self.case.plan, inputs or self.case.inputs
        if not plan.rule:
            plan, inputs = densified(plan) or plan, tuple(map(to_dense, inputs))
        try:
            return evaluate_plainly(plan.operator, plan.rule, inputs, plan.attrs)
        except OperatorError as error:
            raise self._invalid(str(error)) from None

    def _invalid(self, refusal: str) -> InputError:
        return InputError(f"the workload {self.task.title} is not a valid call: {refusal}")
