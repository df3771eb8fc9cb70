"""Completing what a user says about a call with inputs and attributes that fit it."""

import math
from collections.abc import Iterator, Mapping
from contextlib import suppress
from itertools import islice, product
from typing import Any

import numpy as np

from opconform.cases.outlines.attribute_values import discrete_values, is_number, ordinary_numbers
from opconform.errors import InputError, OperatorError
from opconform.spec import shapes
from opconform.spec.operator import Operator
from opconform.spec.plan import Plan
from opconform.spec.schema import Workload, WorkloadTensor
from opconform.spec.storing import row_demands
from opconform.tensors.containers import Shape, shape_defect
from opconform.workloads.task import LONG_AXIS, dtype_for, plan_of

_FREE_LENGTH = 64
_MOST_TRIES = 2000


def completed(operator: Operator, stated: Workload, like: Plan | None = None) -> Workload:
    """The first completion that a native rule takes, or else one that falls back.

    Lengths and storage types that `stated` leaves open follow `like`. Raises `OperatorError` if none fits.
    """
    fallback, refusal = None, None
    for workload in islice(_completions(operator, stated, like), _MOST_TRIES):
        try:
            plan = plan_of(operator, workload)
        except OperatorError as error:
            refusal = refusal or error
            continue
        if plan.rule:
            return _with_demanded_rows(workload, stated, plan)
        fallback = fallback or workload
    if fallback:
        return fallback
    given = ", ".join(
        f"{name} {list(one.shape)}" for name, one in stated.inputs.items() if one.shape is not None
    )
    raise refusal or OperatorError(
        f"{operator.name} takes no call with {given}; see `opconform show {operator.spec.name}`"
    )


def _completions(operator: Operator, stated: Workload, like: Plan | None) -> Iterator[Workload]:
    for variant in _variants(operator, stated, like):
        names = list(variant.spec.inputs)
        known = {
            name: one.shape for name, one in stated.inputs.items() if one.shape is not None and name in names
        }
        for attrs in _attributes(variant, stated):
            for found, lengths in _shapes(variant, known, attrs, like):
                for storage in product(
                    *(_storage_types(variant, name, stated, like, found[name]) for name in names)
                ):
                    inputs = {
                        name: _tensor(variant, name, stated, found[name], stype)
                        for name, stype in zip(names, storage, strict=True)
                    }
                    yield stated.model_copy(
                        update={"inputs": stated.inputs | inputs, "attributes": lengths | attrs}
                    )


def _variants(operator: Operator, stated: Workload, like: Plan | None) -> list[Operator]:
    """The operator for each number of inputs that the user may mean."""
    counted = operator.taking([name for name in stated.inputs if name not in operator.out_grads])
    variants = [like.operator] if like else [counted, *operator.checked_variants()]
    return [one for one in dict.fromkeys(variants) if set(stated.inputs) <= set(one.given)]


def _attributes(operator: Operator, stated: Workload) -> Iterator[dict[str, Any]]:
    options = {
        name: ordinary_numbers(kind, stated.dtype)[:1] if is_number(kind) else discrete_values(kind, 1)
        for name, kind in operator.spec.attributes.items()
        if kind.required and kind.type != "length" and name not in stated.attributes
    }
    for values in product(*options.values()):
        yield dict(zip(options, values, strict=True)) | stated.attributes
    # The spec may refuse its own defaults, as for an axis that must be given.
    for workload in () if stated.attributes else operator.direction.workloads.values():
        yield without_lengths(operator, workload.attributes)


def without_lengths(operator: Operator, attributes: Mapping[str, Any]) -> dict[str, Any]:
    return {
        name: value for name, value in attributes.items() if operator.spec.attributes[name].type != "length"
    }


def _shapes(
    operator: Operator, known: Mapping[str, Shape], attrs: Mapping[str, Any], like: Plan | None
) -> Iterator[tuple[dict[str, Shape], dict[str, int]]]:
    """Every input's shape, and the attributes that are lengths."""
    spec = operator.spec
    defaults = {name: kind.default for name, kind in spec.attributes.items() if not kind.required}
    for form in [like.form] if like else spec.shapes:
        patterns = [form[name] for name in known]
        # A computed length cannot be solved for its names. They are guessed, and the spec has the last word.
        solvable = [" ".join(_symbolic(pattern, at)) for at, pattern in enumerate(patterns)]
        for bound in shapes.matches(
            solvable,
            list(known.values()),
            {**defaults, **attrs, **operator.constants(form)},
            operator.evaluate,
        ):
            free = {name: many for name, many in operator.symbols(form).items() if name not in bound}
            computed = [value for name, value in bound.items() if name.startswith("_")]
            usual = _in_proportion(like, bound) if like else {}
            for guess in product(*(_guesses(usual.get(name), many, computed) for name, many in free.items())):
                names = bound | dict(zip(free, guess, strict=True))
                with suppress(InputError):
                    found = {name: shapes.build(form[name], names, operator.evaluate) for name in spec.inputs}
                    lengths = {
                        name: names[name] for name, kind in spec.attributes.items() if kind.type == "length"
                    }
                    yield found | dict(known), lengths


def _symbolic(pattern: str, number: int) -> Iterator[str]:
    for at, term in enumerate(shapes.terms_of(pattern)):
        yield "*" * term.many + (term.text if term.is_symbol or term.text.isdecimal() else f"_{number}_{at}")


def _in_proportion(like: Plan, bound: Mapping[str, Any]) -> dict[str, Any]:
    """The lengths of `like`. The long ones grow or shrink as its first known long one does."""
    old = {name: np.ravel(like.names[name]).tolist() for name in like.operator.symbols(like.form)}
    pairs = (
        pair for name in old if name in bound for pair in zip(old[name], np.ravel(bound[name]), strict=False)
    )
    factor = next((now / was for was, now in pairs if was >= LONG_AXIS), 1)
    new = {name: [n if n < LONG_AXIS else math.ceil(n * factor) for n in old[name]] for name in old}
    return {name: tuple(new[name]) if isinstance(like.names[name], tuple) else new[name][0] for name in new}


def _guesses(usual: Any, many: bool, computed: list[Any]) -> list[Any]:
    lengths = [_FREE_LENGTH, 1, *(value for value in computed if isinstance(value, int))]
    guesses = [*((length,) for length in lengths), ()] if many else lengths
    return list(dict.fromkeys(guesses if usual is None else [usual, *guesses]))


def _storage_types(
    operator: Operator, name: str, stated: Workload, like: Plan | None, shape: Shape
) -> list[str]:
    if name in stated.inputs and (
        stated.inputs[name].shape or "storage" in stated.inputs[name].model_fields_set
    ):
        return [stated.inputs[name].storage]
    stypes = [like.names[name].stype] if like else operator.storage_types
    return [stype for stype in stypes if not shape_defect(stype, shape)]


def _tensor(operator: Operator, name: str, stated: Workload, shape: Shape, storage: str) -> WorkloadTensor:
    tensor = stated.inputs.get(name, WorkloadTensor())
    update: dict[str, Any] = {
        "shape": shape,
        "storage": storage,
        "dtype": tensor.dtype or dtype_for(operator, name, stated.dtype),
    }
    peers = [one for one in stated.inputs.values() if (one.storage, one.shape) == (storage, shape)]
    if name not in stated.inputs and storage != "dense" and peers:
        update |= {"stored": peers[0].stored, "density": peers[0].density, "block": peers[0].block}
    return tensor.model_copy(update=update)


def _with_demanded_rows(workload: Workload, stated: Workload, plan: Plan) -> Workload:
    full = {
        name: workload.inputs[name].model_copy(update={"stored": plan.names[name].shape[0]})
        for name in row_demands(plan)
        if name not in stated.inputs
        or (stated.inputs[name].stored, stated.inputs[name].density) == (None, None)
    }
    return workload.model_copy(update={"inputs": workload.inputs | full})
