"""Inference: from a call's shapes, types and attributes to its outputs and its storage rule."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from numbers import Integral
from typing import Any

from opconform.errors import OperatorError
from opconform.spec import attributes, shapes
from opconform.spec.expression import TensorInfo
from opconform.spec.operator import Operator
from opconform.spec.optional import parts_of
from opconform.spec.schema import OUTPUTS, Output, Rule, Spec
from opconform.tensors.containers import Shape, Tensor, block_of, shape_defect, storage_of
from opconform.tensors.dtypes import dtype_name
from opconform.tensors.text import shape_text


@dataclass(frozen=True, eq=False)
class Plan:
    """All that the spec says about one call."""

    operator: Operator
    inputs: tuple[TensorInfo, ...]
    """What a kernel gets, by position."""
    attrs: dict[str, Any]
    """What a kernel gets by keyword. A backward pass has `wrt` here."""
    dtype: str
    rule: Rule | None
    """None when the call falls back."""
    outputs: tuple[TensorInfo | None, ...]
    """None for a gradient outside `wrt`."""
    names: dict[str, Any]
    """What expressions about this call can use."""
    form: dict[str, str]
    """The shape patterns that the call matched."""
    forward: "Plan | None" = None

    @property
    def storage(self) -> tuple[str, ...]:
        return tuple(info.stype for info in self.inputs)

    @property
    def settings(self) -> dict[str, Any]:
        """The call's attributes, which is `attrs` without `wrt`."""
        return {name: value for name, value in self.attrs.items() if name != "wrt"}

    @property
    def signature(self) -> str:
        return signature(self.operator.name, self.storage)

    @property
    def result_dtypes(self) -> frozenset[str]:
        return frozenset(info.dtype for info in self.outputs if info)

    def inplace_targets(self, output: int) -> list[int]:
        """The positions of the inputs that this output may overwrite."""
        allowed, spec = self.operator.inplace(self.rule), self.operator.spec
        if not self.operator.is_backward and (own := spec.outputs[self.operator.outputs[output]].overwrites):
            allowed = (own,) if own in allowed else ()
        pairs = enumerate(zip(self.operator.inputs, self.inputs, strict=True))
        return [at for at, (name, info) in pairs if name in allowed and info == self.outputs[output]]

    def requests(self, output: int) -> tuple[str, ...]:
        info = self.outputs[output]
        if info is None:
            return ("null",)
        inplace = ("inplace",) if self.inplace_targets(output) else ()
        return (*self.operator.requests(self.rule, info.stype), *inplace)


def signature(op: str, storage: Sequence[str]) -> str:
    return f"{op}({', '.join(storage)})"


def info_of(tensor: Tensor) -> TensorInfo:
    return TensorInfo(
        storage_of(tensor), dtype_name(tensor.dtype), tuple(map(int, tensor.shape)), block=block_of(tensor)
    )


def infer(
    operator: Operator,
    given: Sequence[TensorInfo],
    attrs: Mapping[str, Any],
    wrt: Sequence[int] | None = None,
) -> Plan:
    """Plan a call on the tensors that `operator.given` names. Raises OperatorError if it is refused."""
    count = len(operator.spec.inputs)
    try:
        if len(given) != len(operator.given):
            wanted = f"{len(operator.given)} tensors ({', '.join(operator.given)})"
            raise OperatorError(f"it takes {wanted}, not {len(given)}")
        plan = _infer_forward(operator.forward, tuple(given[:count]), attrs)
        return _infer_backward(operator, plan, given[count:], wrt) if operator.is_backward else plan
    except OperatorError as error:
        raise OperatorError(f"{operator.name}: {error}") from None


def densified(plan: Plan) -> Plan | None:
    """The same call on dense tensors throughout, if the spec has a rule for that."""
    spec = plan.operator.spec
    attrs = plan.attrs | {name: "dense" for name, kind in spec.attributes.items() if kind.type == "storage"}
    if not attributes.takes_block(spec, attrs, ()):
        attrs = {name: value for name, value in attrs.items() if name != plan.operator.block_attribute}
    inputs = tuple(info.stored_as("dense") for info in plan.inputs)
    outputs = tuple(info and info.stored_as("dense") for info in plan.outputs)
    names = plan.names | attrs | dict(zip(plan.operator.inputs, inputs, strict=True))
    names |= plan.operator.named([names[name] for name in spec.inputs])
    try:
        rule, storage = _dispatch(plan.operator, inputs, names, [info is not None for info in outputs])
    except OperatorError:
        return None
    if rule is None or any(info and stype != "dense" for info, stype in zip(outputs, storage, strict=True)):
        return None
    return replace(plan, inputs=inputs, attrs=attrs, rule=rule, outputs=outputs, names=names)


def _infer_forward(operator: Operator, inputs: tuple[TensorInfo, ...], given: Mapping[str, Any]) -> Plan:
    spec = operator.spec
    by_name = dict(zip(spec.inputs, inputs, strict=True))
    dtypes = _bind_dtypes(spec, by_name)
    attrs = attributes.complete(spec, given, by_name, dtypes["T"])
    known = {**operator.named(inputs), **dict.fromkeys(spec.attributes), **attrs, "dtype": dtypes["T"]}
    form, names = _match_shapes(operator, inputs, known)
    for requirement in spec.requires:
        if not operator.evaluate(requirement.holds, names):
            settings = ", ".join(f"{name}={value!r}" for name, value in attrs.items())
            raise OperatorError(f"{requirement.error} (got {dtypes['T']}, {settings})")
    for name, tensor in spec.inputs.items():
        if tensor.in_range and by_name[name].size and not operator.evaluate(str(tensor.index_into), names):
            raise OperatorError(f"{name} indexes an empty axis")
    if (count := parts_of(spec)) and operator.evaluate(count, names) != operator.parts:
        raise OperatorError(f"the attributes do not ask for {operator.parts} parts")
    present = [_is_present(operator, name, names) for name in spec.outputs]
    rule, storage = _dispatch(operator, inputs, names, present)
    outputs: list[TensorInfo | None] = []
    block = attrs.get(str(operator.block_attribute)) or _first_block(inputs)
    for (name, output), stype, is_present in zip(spec.outputs.items(), storage, present, strict=True):
        if is_present:
            shape = shapes.build(form[name], names, operator.evaluate)
            info = TensorInfo("dense", output_dtype(operator, output, dtypes, names), shape)
        outputs.append(_result(info, str(stype), block) if is_present else None)
    return Plan(operator, inputs, attrs, dtypes["T"], rule, tuple(outputs), names, form)


def _is_present(operator: Operator, name: str, names: Mapping[str, Any]) -> bool:
    output = operator.spec.outputs[name]
    if output.optional and name not in names[OUTPUTS]:
        return False
    exists = not output.when or bool(operator.evaluate(output.when, names))
    if output.optional and not exists:
        raise OperatorError(f"there is no output {name} unless {output.when}")
    return exists


def _first_block(infos: Sequence[TensorInfo]) -> Shape:
    return next((info.block for info in infos if info.block), ())


def _result(info: TensorInfo, stype: str, block: Shape) -> TensorInfo:
    if problem := shape_defect(stype, info.shape, block):
        raise OperatorError(f"the result would be {shape_text(info.shape)}, but {problem}")
    return info.stored_as(stype, block)


def output_dtype(
    operator: Operator, output: Output, dtypes: Mapping[str, str], names: Mapping[str, Any]
) -> str:
    """Resolve an output's dtype: a variable, a type, an attribute that defaults to T, or an expression."""
    if output.dtype in operator.spec.attributes:
        return str(names[output.dtype] or dtypes["T"])
    if not output.dtype.isidentifier():
        return str(operator.evaluate(output.dtype, names))
    return dtypes.get(output.dtype, output.dtype)


def _infer_backward(
    operator: Operator, forward: Plan, out_grads: Sequence[TensorInfo], wrt: Sequence[int] | None
) -> Plan:
    for name, got, output in zip(operator.out_grads, out_grads, forward.outputs, strict=True):
        assert output is not None
        if (got.dtype, got.shape) != (output.dtype, output.shape):
            found, wanted = (f"{info.dtype} {shape_text(info.shape)}" for info in (got, output))
            raise OperatorError(f"{name} is {found}, but the output is {wanted}")
    names: dict[str, Any] = forward.names | dict(zip(operator.spec.outputs, forward.outputs, strict=True))
    names |= dict(zip(operator.out_grads, out_grads, strict=True))
    names["wrt"] = wrt = _positions(operator, names, wrt)
    inputs = tuple(names[name] for name in operator.inputs)
    wanted_outputs = [at in wrt for at in range(len(forward.inputs))]
    rule, storage = _dispatch(operator, inputs, names, wanted_outputs)
    outputs = tuple(
        _result(info, str(stype), _first_block((*inputs, info))) if is_wanted else None
        for info, stype, is_wanted in zip(forward.inputs, storage, wanted_outputs, strict=True)
    )
    return Plan(
        operator,
        inputs,
        forward.attrs | {"wrt": wrt},
        forward.dtype,
        rule,
        outputs,
        names,
        forward.form,
        forward,
    )


def _positions(operator: Operator, names: Mapping[str, Any], wrt: Sequence[int] | None) -> tuple[int, ...]:
    inputs, backward = list(operator.spec.inputs), operator.backward
    if wrt is None:
        left_out = [name for name, when in backward.only_on_request.items() if operator.evaluate(when, names)]
        return tuple(inputs.index(name) for name in backward.differentiable if name not in left_out)
    for at in wrt:
        if isinstance(at, bool) or not isinstance(at, Integral) or not 0 <= at < len(inputs):
            raise OperatorError(f"wrt lists input positions from 0 to {len(inputs) - 1}, not {at!r}")
        if inputs[at] not in backward.differentiable:
            raise OperatorError(f"there is no gradient for {inputs[at]}")
    return tuple(sorted(set(map(int, wrt))))


def _bind_dtypes(spec: Spec, inputs: Mapping[str, TensorInfo]) -> dict[str, str]:
    bound: dict[str, str] = {}
    first: dict[str, str] = {}
    for name, info in inputs.items():
        variable = spec.inputs[name].dtype
        allowed = spec.dtypes.get(variable, (variable,))
        if info.dtype not in allowed:
            raise OperatorError(f"{name} cannot be {info.dtype}; it may be {', '.join(allowed)}")
        first.setdefault(variable, name)
        if bound.setdefault(variable, info.dtype) != info.dtype:
            raise OperatorError(f"{name} is {info.dtype}, but {first[variable]} is {bound[variable]}")
    return bound


def _match_shapes(
    operator: Operator, inputs: Sequence[TensorInfo], names: dict[str, Any]
) -> tuple[dict[str, str], dict[str, Any]]:
    spec, got = operator.spec, [info.shape for info in inputs]
    for form in spec.shapes:
        known = names | operator.constants(form)
        for bound in shapes.matches([form[name] for name in spec.inputs], got, known, operator.evaluate):
            if "when" not in form or operator.evaluate(form["when"], bound):
                return form, bound
    found = ", ".join(f"{name} {shape_text(shape)}" for name, shape in zip(spec.inputs, got, strict=True))
    forms = [
        ", ".join(f"{name} [{form[name]}]" for name in spec.inputs)
        + (f" if {form['when']}" if "when" in form else "")
        for form in spec.shapes
    ]
    takes = "; or ".join(dict.fromkeys(forms))
    raise OperatorError(f"the shapes do not fit together: {found}. It takes {takes}")


def _dispatch(
    operator: Operator, inputs: Sequence[TensorInfo], names: Mapping[str, Any], wanted: Sequence[bool]
) -> tuple[Rule | None, tuple[str | None, ...]]:
    storage = [info.stype for info in inputs]
    for rule in operator.direction.storage:
        if not operator.reaches(rule, storage) or (rule.when and not operator.evaluate(rule.when, names)):
            continue
        if rule.error:
            raise OperatorError(rule.error)
        produced = operator.output_storage(rule, storage)
        if all(stype or not is_wanted for stype, is_wanted in zip(produced, wanted, strict=True)):
            return rule, produced
    if operator.direction.otherwise == "error":
        native = [rule for rule in operator.direction.storage if rule.out]
        rules = "; ".join(
            f"({', '.join(rule.inputs)})" + f" if {rule.when}" * bool(rule.when) for rule in native
        )
        raise OperatorError(
            f"no rule takes ({', '.join(storage)}), and there is no fallback. It takes {rules}"
        )
    if operator.is_backward:
        return None, ("dense",) * len(wanted)
    requested = [output.fallback_storage for output in operator.spec.outputs.values()]
    return None, tuple((text and operator.evaluate(text, names)) or "dense" for text in requested)
