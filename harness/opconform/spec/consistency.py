"""Checks across the keys of a spec: every name that it uses must be one that it defines."""

import importlib.util
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path

from opconform.errors import InputError, OperatorError, suggestion
from opconform.spec.attributes import normalize
from opconform.spec.examples import literal_tensor
from opconform.spec.expression import FIELDS, check_names
from opconform.spec.functions import is_file, is_lent
from opconform.spec.operator import Operator, alternatives
from opconform.spec.optional import parts_of
from opconform.spec.schema import Rule, Spec
from opconform.spec.shapes import is_drawn, symbols_in, terms_of
from opconform.spec.yaml_file import Document, Key
from opconform.tensors.containers import STORAGE_TYPES, storage_name
from opconform.tensors.dtypes import DTYPES

RESERVED = ("out", "req", "wrt", "backend", "dtype", "when", "out_grad", "arity")


def check_consistency(spec: Spec, document: Document, repeats: bool) -> None:
    """With `repeats`, the spec is for one of several numbers of inputs."""
    checker = _Checker(spec, document, repeats)
    checker.tensors()
    checker.attributes()
    checker.shapes()
    checker.direction(Operator(spec), ())
    if spec.backward:
        checker.gradients()
        checker.direction(Operator(spec, is_backward=True), ("backward",))
    checker.examples()


@cache
def _is_importable(package: str) -> bool:
    return bool(package) and importlib.util.find_spec(package) is not None


class _Checker:
    def __init__(self, spec: Spec, document: Document, repeats: bool) -> None:
        self._spec = spec
        self._repeats = repeats
        self._document = document
        self._base = {*spec.inputs, *spec.attributes, *spec.helpers, *spec.groups, "dtype", "arity"}
        self._base |= {"parts"} if parts_of(spec) else set()
        self._names = set(self._base)

    @contextmanager
    def _at(self, key: Key) -> Iterator[None]:
        try:
            yield
        except (InputError, OperatorError) as error:
            raise self._document.error(key, str(error)) from None

    def _known(self, key: Key, noun: str, name: str, known: Collection[str]) -> None:
        if name not in known:
            raise self._document.error(key, f"unknown {noun} '{name}'.{suggestion(name, known)}")

    def _expression(self, key: Key, text: str | None, names: Collection[str]) -> None:
        if text is not None:
            with self._at(key):
                check_names(text, names)

    def _function(self, key: Key, path: str | None) -> None:
        if not path or is_lent(path):
            return
        module = path.rpartition(":")[0]
        if is_file(path):
            if not (Path(module).is_absolute() and Path(module).is_file()):
                raise self._document.error(key, f"there is no file {module} beside the spec")
        elif not _is_importable(package := module.split(".")[0]):
            raise self._document.error(
                key, f"there is no module '{package}', nor such a file beside the spec"
            )

    def tensors(self) -> None:
        spec = self._spec
        variables = {tensor.dtype for tensor in spec.inputs.values()}
        if "T" not in spec.dtypes or "T" not in variables:
            raise self._document.error(("dtypes",), "T, the type of the values, must be listed and used")
        for name, tensor in spec.inputs.items():
            self._known(("inputs", name, "dtype"), "dtype", tensor.dtype, [*spec.dtypes, *DTYPES])
            if tensor.in_range and not tensor.index_into:
                raise self._document.error(("inputs", name, "in_range"), "it needs `index_into`")
            if tensor.from_end and not tensor.in_range:
                raise self._document.error(("inputs", name, "from_end"), "it needs `in_range`")
        bound = {tensor.dtype for tensor in spec.inputs.values() if not tensor.optional}
        if "T" not in bound:
            raise self._document.error(("inputs",), "an input of the type T must not be optional")
        for name, output in spec.outputs.items():
            key = ("outputs", name, "dtype")
            if output.dtype.isidentifier():
                known = [*(variables if output.optional else bound), *DTYPES, *spec.attributes]
                self._known(key, "dtype", output.dtype, known)
            else:
                self._expression(key, output.dtype, self._base)
            self._expression(("outputs", name, "parts"), output.parts, [*spec.attributes, *spec.helpers])
        self._function(("valid_inputs",), spec.valid_inputs)
        taken = set(RESERVED)
        for section in ("inputs", "outputs", "attributes"):
            for name in getattr(spec, section):
                if name in taken and not (name == "dtype" and section == "attributes"):
                    raise self._document.error((section, name), f"the name '{name}' is already in use")
                taken.add(name)
        for name, path in spec.helpers.items():
            self._function(("helpers", name), path)

    def attributes(self) -> None:
        for name, attribute in self._spec.attributes.items():
            key = ("attributes", name)
            if attribute.type in ("axis", "axes"):
                self._known((*key, "of"), "input", attribute.of or "", self._spec.inputs)
            if attribute.type in ("int", "ints", "floats", "text") and not (
                attribute.draw or attribute.among
            ):
                raise self._document.error(key, "list the values that cases should use under `draw`")
            if attribute.among and attribute.draw:
                raise self._document.error(key, "give `draw` or `among`, not both")
            if attribute.type in ("float", "scalar") and None in attribute.draw:
                raise self._document.error((*key, "draw"), "list only numbers here")
            if attribute.type == "block" and attribute.default is None:
                raise self._document.error(key, "a block needs a `default`, such as [1, 1]")
            if attribute.type == "choice" and not attribute.choices:
                raise self._document.error(key, "a choice needs `choices`")
            with self._at(key):
                for value in (*attribute.draw, *([] if attribute.required else [attribute.default])):
                    normalize(name, attribute, value, "float64")

    def shapes(self) -> None:
        spec = self._spec
        tensors = [*spec.inputs, *spec.outputs]
        everywhere: set[str] | None = None
        for number, form in enumerate(spec.shapes):
            key = ("shapes", number)
            for name in form:
                self._known((*key, name), "tensor", name, [*tensors, "when", "drawn"])
            names = {*self._base, *symbols_in([form.get(name, "") for name in spec.inputs], self._base)}
            for name in tensors:
                if name not in form:
                    raise self._document.error(key, f"the shape of '{name}' is missing")
                for term in terms_of(form[name]):
                    if term.text in spec.inputs:
                        raise self._document.error(
                            (*key, name), f"'{term.text}' names an input; call the length something else"
                        )
                    self._expression((*key, name), term.text, names)
            self._expression((*key, "when"), form.get("when"), names)
            if is_drawn(form):
                self._dependent_attributes(names)
            everywhere = names if everywhere is None else everywhere & names
        self._names = everywhere or set()
        symbols = {symbol for form in spec.shapes for symbol in Operator(spec).symbols(form)}
        for name, usual in spec.usual_dtypes.items():
            self._known(("usual_dtypes", name), "type variable", name, set(spec.dtypes) - {"T"})
            for dtype in (one for word in usual for one in (spec.dtypes["T"] if word == "T" else [word])):
                self._known(("usual_dtypes", name), f"type of {name}", dtype, spec.dtypes[name])
        for name in spec.lengths:
            self._known(("lengths", name), "length", name, symbols)
        for name, tensor in spec.inputs.items():
            self._expression(("inputs", name, "index_into"), tensor.index_into, self._names)
        for number, requirement in enumerate(spec.requires):
            self._expression(("requires", number, "holds"), requirement.holds, self._names)
        for name, output in spec.outputs.items():
            self._expression(("outputs", name, "fallback_storage"), output.fallback_storage, self._names)
            self._expression(("outputs", name, "when"), output.when, self._names)
            if output.overwrites:
                self._known(("outputs", name, "overwrites"), "input", output.overwrites, spec.inputs)

    def _dependent_attributes(self, names: set[str]) -> None:
        attributes = self._spec.attributes
        later = {name for name, attribute in attributes.items() if attribute.among}
        for name, attribute in attributes.items():
            self._expression(("attributes", name, "among"), attribute.among, names - later)
            later.discard(name)

    def gradients(self) -> None:
        spec = self._spec
        assert spec.backward is not None
        for name in spec.backward.uses:
            self._known(("backward", "uses"), "tensor", name, [*spec.inputs, *spec.outputs])
        for section in ("differentiable", "only_on_request", "zeros"):
            for name in getattr(spec.backward, section):
                self._known(("backward", section, name), "input", name, spec.inputs)
        for name, when in spec.backward.only_on_request.items():
            self._expression(("backward", "only_on_request", name), when, self._names)
        if not spec.backward.differentiable:
            raise self._document.error(("backward",), "no input has a gradient")
        if not all(rule.reference or rule.error or spec.backward.reference for rule in spec.backward.storage):
            self._derivable(spec.backward.uses)

    def _derivable(self, uses: Collection[str]) -> None:
        cause = "with no `reference`, the gradient is derived from the forward one"
        if missing := [name for name in self._spec.inputs if name not in uses]:
            raise self._document.error(
                ("backward", "uses"),
                f"{cause}, which needs {', '.join(missing)} here. A kernel may ignore it",
            )
        if any(rule.reference for rule in self._spec.storage):
            raise self._document.error(("backward",), f"{cause}, so no forward rule can have its own")

    def direction(self, operator: Operator, key: Key) -> None:
        direction = operator.direction
        names = {*self._names, *operator.inputs, *(["wrt"] if operator.is_backward else [])}
        self._function((*key, "reference"), direction.reference)
        self._function((*key, "accuracy", "open"), direction.accuracy.open)
        for path in direction.accuracy.equivalent:
            self._function((*key, "accuracy", "equivalent"), path)
        for name in direction.inplace:
            self._known((*key, "inplace"), "input", name, operator.inputs)
        for number, rule in enumerate(direction.storage):
            self._rule(operator, rule, (*key, "storage", number), names)
        indices = [name for name, tensor in self._spec.inputs.items() if tensor.index_into]
        for number, error in enumerate(direction.errors):
            self._known((*key, "errors", number, "out_of_range"), "index input", error.out_of_range, indices)
            self._expression((*key, "errors", number, "when"), error.when, names)
        for cost, text in (("bytes", direction.bytes), ("flops", direction.flops)):
            try:
                check_names(text or "0", {*names, *operator.outputs, "total"}, (*FIELDS, "stored", "nbytes"))
            except InputError as error:
                raise self._document.error((*key, cost), str(error)) from None
        for name, workload in direction.workloads.items():
            self._call((*key, "workloads", name), workload.inputs, workload.attributes, operator.given)
            self._known((*key, "workloads", name, "dtype"), "dtype", workload.dtype, operator.dtypes)

    def _rule(self, operator: Operator, rule: Rule, key: Key, names: Collection[str]) -> None:
        for section, entries, wanted in (
            ("in", rule.inputs, operator.inputs),
            ("out", rule.out, operator.outputs),
        ):
            if len(entries) != len(wanted) and not (section == "out" and rule.error):
                raise self._document.error((*key, section), f"give one entry for each of {', '.join(wanted)}")
        for stype in (stype for word in rule.inputs for stype in alternatives(word)):
            self._known((*key, "in"), "storage type", stype, [*STORAGE_TYPES, "any"])
        for word in rule.out:
            if word or not operator.is_backward:
                known = [*STORAGE_TYPES, *operator.inputs]
                self._known((*key, "out"), "storage type", storage_name(word or "null"), known)
            if word and storage_name(word) != "dense" and rule.pattern is None:
                raise self._document.error(
                    key, "a rule with a sparse output needs `pattern`: same, exact or within"
                )
        for section in ("inplace", "full", "full_or_empty"):
            for name in getattr(rule, section) or ():
                self._known((*key, section), "input", name, operator.inputs)
        self._expression((*key, "when"), rule.when, names)
        self._function((*key, "reference"), rule.reference)

    def examples(self) -> None:
        spec = self._spec
        for number, example in enumerate(spec.examples):
            key = ("examples", number)
            if self._is_for_other_arity(example.inputs):
                continue
            self._call(key, example.inputs, example.attributes, spec.inputs)
            for name in () if parts_of(spec) else example.outputs:
                self._known((*key, "outputs", name), "output", name, spec.outputs)
            for name in example.gradients:
                self._known((*key, "gradients", name), "input", name, spec.inputs)
            self._known((*key, "dtype"), "dtype", example.dtype, DTYPES)
            for section in ("inputs", "outputs", "gradients"):
                for name, literal in getattr(example, section).items():
                    self._literal((*key, section, name), literal, "float64")
            if example.gradients:
                self._literal((*key, "out_grad"), example.out_grad, example.dtype)

    def _literal(self, key: Key, literal: object, dtype: str) -> None:
        try:
            literal_tensor(literal, dtype)
        except (TypeError, ValueError, OverflowError, IndexError) as error:
            cause = f"expected rows of numbers of equal length, or such rows under a storage type ({error})"
            raise self._document.error(key, cause) from None

    def _call(
        self, key: Key, inputs: Collection[str], attrs: Collection[str], known: Collection[str]
    ) -> None:
        if self._is_for_other_arity(inputs):
            return
        for name in inputs:
            self._known((*key, "inputs", name), "input", name, known)
        for name in attrs:
            self._known((*key, "attributes", name), "attribute", name, self._spec.attributes)
        for name, tensor in self._spec.inputs.items():
            if name not in inputs and not tensor.optional:
                raise self._document.error((*key, "inputs"), f"the input '{name}' is missing")

    def _is_for_other_arity(self, inputs: Collection[str]) -> bool:
        count = sum(not name.endswith("_grad") for name in inputs)
        return self._repeats and count != len(self._spec.inputs)
