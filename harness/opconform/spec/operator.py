"""An operator: the forward or the backward pass of a spec, as a kernel sees it."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, cached_property, wraps
from typing import Any

from opconform.spec import expression
from opconform.spec.expression import names_in
from opconform.spec.functions import resolve, wants_dtypes
from opconform.spec.gradients import derived_backward
from opconform.spec.optional import narrowed, optional_inputs
from opconform.spec.schema import Backward, Direction, Rule, Spec
from opconform.spec.shapes import symbols_in, terms_of
from opconform.spec.variadic import expanded, repeat_of
from opconform.tensors.containers import ANY, STORAGE_TYPES, storage_name, with_gaps

BACKWARD = ".backward"
MOST_INPUTS = 4096


@dataclass(frozen=True, eq=False)
class Operator:
    spec: Spec
    is_backward: bool = False
    template: Spec | None = None
    """If the last input repeats: the spec as it is written."""
    origin: "Operator | None" = None
    """If it skips inputs or has its output in parts: the operator as its spec is written."""
    skipped: tuple[str, ...] = ()
    parts: int | None = None

    @property
    def complete(self) -> "Operator":
        return self.origin or self

    def variant(self, skipped: tuple[str, ...], parts: int | None) -> "Operator":
        """The operator without these optional inputs, and with its output in this many parts."""
        whole, key = self.complete, (skipped, parts)
        if not skipped and parts is None:
            return whole
        return whole._variants.get(key) or whole._variants.setdefault(
            key, Operator(narrowed(whole.spec, skipped, parts), origin=whole, skipped=skipped, parts=parts)
        )

    @cached_property
    def _variants(self) -> dict[object, "Operator"]:
        return {}

    @property
    def variant_text(self) -> str:
        """What sets it apart from the other variants, in words."""
        words = [f"without {', '.join(self.skipped)}"] * bool(self.skipped)
        return ", ".join([*words, *[f"parts: {self.parts}"] * bool(self.parts)])

    def taking(self, names: Collection[str]) -> "Operator":
        """The operator for a call that gives the forward inputs of these names."""
        if optional := optional_inputs(self.complete.spec):
            return self.variant(tuple(name for name in optional if name not in names), self.parts)
        return self.with_inputs(len(names))

    @cached_property
    def gaps(self) -> tuple[int, ...]:
        """The positions of the skipped inputs among a kernel's arguments."""
        return tuple(map(self.complete.inputs.index, self.skipped))

    def with_gaps(self, inputs: Sequence[Any]) -> list[Any]:
        """The inputs as a kernel or a reference gets them, with None for each that is skipped."""
        return with_gaps(inputs, self.gaps)

    def function(self, path: str) -> Callable[..., Any]:
        """A function that the spec names, made to take only the inputs that are given."""
        function = resolve(path)
        names_types = wants_dtypes(function) and "dtypes" not in self.spec.attributes

        def adapted(*inputs: Any, **attrs: Any) -> Any:
            if names_types:
                attrs["dtypes"] = dict(zip(self.inputs, attrs["dtypes"], strict=True))
            return resolve(path)(*self.with_gaps(inputs), **attrs)

        if (self.skipped or names_types) and path not in self._adapted:
            self._adapted[path] = wraps(function)(adapted)
        return self._adapted.get(path, function)

    @cached_property
    def _adapted(self) -> dict[str, Callable[..., Any]]:
        return {}

    def with_inputs(self, count: int) -> "Operator":
        """The operator for this number of forward inputs, if it has one."""
        repeat = repeat_of(self.template) if self.template else None
        if self.template is None or repeat is None or count == len(self.spec.inputs):
            return self
        copies = count - len(self.template.inputs) + 1
        if not repeat.least <= copies <= (MOST_INPUTS if repeat.most is None else repeat.most):
            return self
        if count not in self._others:
            self._others[count] = Operator(expanded(self.template, count), self.is_backward, self.template)
            vars(self._others[count])["_others"] = self._others
        return self._others[count]

    @cached_property
    def _others(self) -> dict[int, "Operator"]:
        return {len(self.spec.inputs): self}

    def checked_variants(self) -> list["Operator"]:
        """The operator for each set of inputs that a check covers in full."""
        if optional := optional_inputs(self.complete.spec):
            return [self.variant((), self.parts), self.variant(optional, self.parts)]
        repeat = repeat_of(self.template) if self.template else None
        if self.template is None or repeat is None:
            return [self]
        return [self.with_inputs(len(self.template.inputs) - 1 + copies) for copies in repeat.checked]

    @cached_property
    def _groups(self) -> dict[str, tuple[str, ...]]:
        return self.spec.groups

    def named(self, inputs: Sequence[Any]) -> dict[str, Any]:
        """The forward inputs as expressions see them: a repeated one also as a tuple, and `arity`."""
        names = dict(zip(self.spec.inputs, inputs, strict=False))
        groups = {name: tuple(names[member] for member in members) for name, members in self._groups.items()}
        return {**names, **groups, "arity": len(self.spec.inputs)}

    def constants(self, form: Mapping[str, str]) -> dict[str, Any]:
        """What this variant fixes: a skipped input is None, and a length that only such inputs have is 0."""
        if self.origin is None:
            return {}
        own, lengths = self.symbols(form), self.origin.symbols(form)
        names: dict[str, Any] = {name: () if many else 0 for name, many in lengths.items() if name not in own}
        return names | dict.fromkeys(self.skipped) | ({"parts": self.parts} if self.parts else {})

    def symbols(self, form: Mapping[str, str]) -> dict[str, bool]:
        """Each free length of a shape form, and whether it stands for many lengths."""
        patterns = tuple(form[name] for name in self.spec.inputs)
        if patterns not in self._symbols:
            known = {*self.spec.inputs, *self.spec.attributes, *self.spec.groups, "dtype", "arity"}
            self._symbols[patterns] = symbols_in(patterns, known | self._skipped_lengths(form))
        return self._symbols[patterns]

    def _skipped_lengths(self, form: Mapping[str, str]) -> set[str]:
        """Those that a skipped input names, and that no input needs but in an optional one's expression."""
        terms = [(one, term) for name, one in self.spec.inputs.items() for term in terms_of(form[name])]
        needed = {
            name for one, term in terms if term.is_symbol or not one.optional for name in names_in(term.text)
        }
        return {
            term.text for name in self.skipped for term in terms_of(form[name]) if term.is_symbol
        } - needed

    @cached_property
    def _symbols(self) -> dict[tuple[str, ...], dict[str, bool]]:
        return {}

    def call_names(self) -> list[str]:
        """What a condition on a call may use."""
        spec = self.spec
        symbols = [symbol for form in spec.shapes for symbol in self.symbols(form)]
        builtin = ["dtype", "arity", *["wrt"] * self.is_backward]
        return [
            *self.given,
            *self.inputs,
            *spec.groups,
            *spec.helpers,
            *spec.attributes,
            *symbols,
            *self.constants(spec.shapes[0]),
            *builtin,
        ]

    @cached_property
    def name(self) -> str:
        return self.spec.name + BACKWARD * self.is_backward

    @cached_property
    def forward(self) -> "Operator":
        return Operator(self.spec, template=self.template) if self.is_backward else self

    @property
    def backward(self) -> Backward:
        assert self.spec.backward is not None
        return self.spec.backward

    @cached_property
    def direction(self) -> Direction:
        return self.backward if self.is_backward else self.spec

    @property
    def written(self) -> Direction:
        """This pass as the file states it, where an input that repeats is still one input."""
        spec = self.template or self.complete.spec
        return spec.backward if self.is_backward and spec.backward else spec

    @cached_property
    def out_grads(self) -> tuple[str, ...]:
        """The names of the output gradients among the inputs."""
        if not self.is_backward:
            return ()
        outputs = self.spec.outputs
        return ("out_grad",) if len(outputs) == 1 else tuple(f"{name}_grad" for name in outputs)

    @cached_property
    def inputs(self) -> tuple[str, ...]:
        """The names of a kernel's positional arguments."""
        return (*self.out_grads, *self.backward.uses) if self.is_backward else tuple(self.spec.inputs)

    @cached_property
    def given(self) -> tuple[str, ...]:
        """The names of the tensors that define a call: the forward inputs, then any output gradients."""
        return (*self.spec.inputs, *self.out_grads)

    @cached_property
    def outputs(self) -> tuple[str, ...]:
        if self.is_backward:
            return tuple(f"{name}_grad" for name in self.spec.inputs)
        return tuple(self.spec.outputs)

    @property
    def returns_tuple(self) -> bool:
        return self.is_backward or len(self.outputs) > 1 or self.parts is not None

    @property
    def dtypes(self) -> tuple[str, ...]:
        return self.spec.dtypes["T"]

    @cached_property
    def storage_types(self) -> tuple[str, ...]:
        """Those that checks and workloads try: what `any` stands for, and what the spec's rules name."""
        rules = [*self.spec.storage, *(self.spec.backward.storage if self.spec.backward else ())]
        words = (word for rule in rules if not rule.error for word in (*rule.inputs, *rule.out) if word)
        named = {stype for word in words for stype in alternatives(word)}
        return tuple(stype for stype in STORAGE_TYPES if stype in ANY or stype in named)

    @cached_property
    def block_attribute(self) -> str | None:
        """The attribute that states the block shape of the result. Not every call has it."""
        return next((name for name, kind in self.spec.attributes.items() if kind.type == "block"), None)

    @cached_property
    def helpers(self) -> dict[str, Callable[..., Any]]:
        return {name: resolve(path) for name, path in self.spec.helpers.items()}

    def evaluate(self, text: str, names: Mapping[str, Any]) -> Any:
        return expression.evaluate(text, names, self.helpers)

    def reaches(self, rule: Rule, storage: Sequence[str]) -> bool:
        return all(stype in alternatives(word) for stype, word in zip(storage, rule.inputs, strict=True))

    def routes(self, storage: Sequence[str]) -> Iterator[Rule | None]:
        """The native rules that these storage types can take, then None if they can fall back."""
        needed = [
            self.spec.backward is not None and name in self.backward.differentiable
            for name in self.spec.inputs
        ]
        for rule in self.direction.storage:
            if not self.reaches(rule, storage):
                continue
            if not rule.error:
                yield rule
            partial = self.is_backward and any(n and not o for n, o in zip(needed, rule.out, strict=False))
            if rule.when is None and not partial:
                return
        if self.direction.otherwise == "fallback":
            yield None

    def output_storage(self, rule: Rule, storage: Sequence[str]) -> tuple[str | None, ...]:
        """An entry of a rule's `out` is a storage type, or the input whose storage type it takes."""
        by_input = dict(zip(self.inputs, storage, strict=True))
        return tuple(word and by_input.get(word, storage_name(word)) for word in rule.out)

    def requests(self, rule: Rule | None, stype: str) -> tuple[str, ...]:
        """The write requests that an output of this storage type accepts, `inplace` aside."""
        if rule and rule.requests is not None:
            return rule.requests
        return tuple(request for request in self.direction.requests if stype == "dense" or request != "add")

    def inplace(self, rule: Rule | None) -> tuple[str, ...]:
        """The inputs that an output may overwrite."""
        return rule.inplace if rule and rule.inplace is not None else self.direction.inplace

    def reference(self, rule: Rule | None) -> Callable[..., Any]:
        name = (rule and rule.reference) or self.direction.reference
        return self.function(name) if name else self._derived[0]

    def equivalents(self, rule: Rule | None) -> list[Callable[..., Any]]:
        """The other formulas that a kernel may follow."""
        is_derived = not ((rule and rule.reference) or self.direction.reference)
        return [
            *map(self.function, self.direction.accuracy.equivalent),
            *(self._derived[1:] if is_derived else []),
        ]

    @cached_property
    def _derived(self) -> list[Callable[..., Any]]:
        forms = self.spec.reference, *self.spec.accuracy.equivalent
        return [derived_backward(self.spec, resolve(form)) for form in forms]


@cache
def alternatives(word: str) -> tuple[str, ...]:
    """The storage types that an entry of a rule's `in` stands for."""
    parts = [storage_name(part.strip()) for part in word.split("|")]
    return tuple(dict.fromkeys(stype for part in parts for stype in (ANY if part == "any" else [part])))
