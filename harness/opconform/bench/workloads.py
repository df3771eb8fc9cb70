"""The tensors of a spec's workload."""

import math

import numpy as np

from opconform.cases.case import Case
from opconform.cases.tensors import assemble, cell_size, given_infos, grid_of
from opconform.cases.terms import stable_seed
from opconform.cases.values import within
from opconform.errors import InputError, OperatorError
from opconform.spec.expression import TensorInfo
from opconform.spec.operator import Operator
from opconform.spec.plan import Plan, infer
from opconform.spec.schema import Workload, WorkloadTensor
from opconform.tensors.containers import Array, Tensor
from opconform.tensors.convert import zeros
from opconform.tensors.dtypes import is_float

_LONG_AXIS = 1000


def scaled(workload: Workload, scale: float) -> Workload:
    """About `scale` times the elements. Short axes, such as a table's width, stay as they are."""
    long_axes = [[n for n in tensor.shape or () if n >= _LONG_AXIS] for tensor in workload.inputs.values()]
    factor = scale ** (1 / max(1, *map(len, long_axes)))
    inputs = {
        name: tensor.model_copy(
            update={
                "shape": tensor.shape
                and tuple(round(n * factor) if n >= _LONG_AXIS else n for n in tensor.shape),
                "stored": tensor.stored and round(tensor.stored * scale),
            }
        )
        for name, tensor in workload.inputs.items()
    }
    # An attribute that states the length of a long axis follows it.
    lengths = {n for axes in long_axes for n in axes}
    attributes = {
        name: round(value * factor) if type(value) is int and value in lengths else value
        for name, value in workload.attributes.items()
    }
    return workload.model_copy(update={"inputs": inputs, "attributes": attributes})


def plan_of(operator: Operator, name: str, workload: Workload) -> Plan:
    def info(tensor: WorkloadTensor, shape: tuple[int, ...] = ()) -> TensorInfo:
        return TensorInfo(tensor.storage, tensor.dtype or workload.dtype, tensor.shape or shape)

    operator = operator.with_inputs(sum(not key.endswith("_grad") for key in workload.inputs))
    given = [info(workload.inputs[input_name]) for input_name in operator.spec.inputs]
    try:
        outputs = infer(operator.forward, given, workload.attributes).outputs
        for grad_name, output in zip(operator.out_grads, outputs, strict=False):
            given.append(
                info(workload.inputs.get(grad_name, WorkloadTensor()), output.shape if output else ())
            )
        return infer(operator, given, workload.attributes)
    except OperatorError as error:
        raise InputError(f"the workload '{name}' is not a valid call: {error}") from None


def variants(plan: Plan, workload: Workload, seed: int, count: int) -> list[Case]:
    """Cases with arrays of equal sizes and different contents."""
    operator = plan.operator
    attrs = {name: plan.attrs[name] for name in operator.spec.attributes}
    needs_all = any(name in operator.spec.outputs for name in operator.inputs)
    cases = []
    for number in range(count):
        rng = np.random.default_rng(stable_seed(seed, operator.name, number))
        given = [
            _tensor(rng, plan, name, info, workload.inputs.get(name, WorkloadTensor()))
            if needs_all or name in operator.inputs
            else zeros(info.stype, info.shape, info.dtype)
            for name, info in zip(operator.given, given_infos(plan), strict=True)
        ]
        cases.append(Case(operator, tuple(given), attrs, plan.attrs.get("wrt")))
    return cases


def _tensor(
    rng: np.random.Generator, plan: Plan, name: str, info: TensorInfo, wanted: WorkloadTensor
) -> Tensor:
    if info.stype != "dense":
        places = math.prod(grid_of(info))
        cells = _distinct(rng, places // 100 if wanted.stored is None else wanted.stored, places)
        values = _values(rng, plan, name, info, len(cells) * cell_size(info), wanted)
        # 32-bit indices where they fit, as SciPy chooses.
        return assemble(info, cells, values, np.int32 if max(*info.shape, len(cells)) < 2**31 else np.int64)
    if wanted.stored is None:
        return _values(rng, plan, name, info, info.size, wanted).reshape(info.shape)
    dense, cells = np.zeros(info.size, info.dtype), _distinct(rng, wanted.stored, info.size)
    dense[cells] = _values(rng, plan, name, info, len(cells), wanted)
    return dense.reshape(info.shape)


def _distinct(rng: np.random.Generator, count: int, places: int) -> Array:
    """Sorted and uniform, in time and memory that follow `count`."""
    if count * 8 >= places:
        return np.sort(rng.permutation(places)[:count])
    cells = np.sort(rng.integers(places - count + 1, size=count))
    return cells + np.arange(count)


def _values(
    rng: np.random.Generator, plan: Plan, name: str, info: TensorInfo, count: int, wanted: WorkloadTensor
) -> Array:
    described = plan.operator.spec.inputs.get(name)
    if described and described.index_into:
        length = plan.operator.evaluate(described.index_into, plan.names)
        indices = (
            rng.permutation(_distinct(rng, count, length))
            if wanted.distinct
            else rng.integers(length, size=count)
        )
        is_sorted = any(error.or_unsorted for error in plan.operator.direction.errors)
        return (_distinct(rng, count, length) if is_sorted else indices).astype(info.dtype)
    if described and described.values == "truth" and info.stype == "dense":
        return rng.integers(2, size=count, dtype=np.int8).astype(info.dtype)
    if not is_float(info.dtype):
        return rng.integers(1, 100, count, np.int8).astype(info.dtype)
    values = rng.random(count, np.float64 if info.dtype == "float64" else np.float32)
    values -= 0.5
    values *= 4
    values = values.astype(info.dtype, copy=False)
    return within(values, described.domain) if described and described.domain else values
