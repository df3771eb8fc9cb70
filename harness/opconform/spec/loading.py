"""From spec files to specs: templates, the functions beside them, defaults and checks."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from opconform.errors import suggestion
from opconform.spec.consistency import check_consistency
from opconform.spec.functions import anchored
from opconform.spec.schema import FORMAT, Backward, Direction, Rule, Spec
from opconform.spec.sources import SHIPPED, spec_files
from opconform.spec.validation import validated
from opconform.spec.variadic import repeat_of, variants
from opconform.spec.yaml_file import Document, read_yaml

_OTHER_KINDS = ({"workloads"}, {"failures"})
"""The keys of our other files, which may lie among the specs."""


def load_specs(directories: Sequence[Path]) -> list[Spec]:
    """A directory's templates serve it and the later ones. A file in two of the directories counts once."""
    specs = []
    templates: dict[str, Document] = {}
    defined_in: dict[str, Path] = {}
    for directory in directories:
        paths = spec_files(directory)
        templates |= {path.stem: _read(path, directory) for path in paths if path.name.startswith("_")}
        for path in paths:
            if path.name.startswith("_") or path in defined_in.values():
                continue
            document = _extended(_read(path, directory), templates, ())
            if isinstance(document.data, dict) and set(document.data) - {"format"} in _OTHER_KINDS:
                continue
            specs.append(spec := spec_of(document))
            for name in (spec.name, *spec.aliases):
                if defined_in.setdefault(name, path) != path:
                    raise document.error(("name",), f"'{name}' is already defined in {defined_in[name]}")
    return specs


def spec_of(document: Document) -> Spec:
    spec = with_defaults(validated(Spec, document, FORMAT))
    for variant in variants(spec):
        check_consistency(variant, document, repeats=variant is not spec)
    return spec


def _read(path: Path, root: Path) -> Document:
    document = read_yaml(path)
    if root != SHIPPED:
        nearby = [directory for directory in path.parents if directory.is_relative_to(root)]
        document.data = _with_functions(document.data, partial(anchored, directories=nearby))
    return document


def _with_functions(data: Any, change: Callable[[str], str], is_function: bool = False) -> Any:
    if isinstance(data, list):
        return [_with_functions(item, change, is_function) for item in data]
    if isinstance(data, dict):
        return {
            key: _with_functions(item, change, is_function or key in ("reference", "equivalent", "helpers"))
            for key, item in data.items()
        }
    return change(data) if is_function and isinstance(data, str) and ":" in data else data


def _extended(document: Document, templates: Mapping[str, Document], chain: tuple[str, ...]) -> Document:
    if not isinstance(document.data, dict) or "extends" not in document.data:
        return document
    own = dict(document.data)
    name = str(own.pop("extends"))
    if name not in templates:
        raise document.error(("extends",), f"unknown template '{name}'.{suggestion(name, templates)}")
    if name in chain:
        raise document.error(("extends",), f"templates extend each other: {' → '.join((*chain, name))}")
    template = _extended(templates[name], templates, (*chain, name))
    inherited = {key: text for key, text in template.dotted.items() if key not in document.places}
    return Document(
        _merged(template.data, own), template.places | document.places, inherited | document.dotted
    )


def _merged(inherited: Any, own: Any) -> Any:
    """Mappings merge key by key; anything else, `~` too, replaces what is inherited."""
    if not (isinstance(inherited, dict) and isinstance(own, dict)):
        return own
    return inherited | {key: _merged(inherited.get(key), value) for key, value in own.items()}


def with_defaults(spec: Spec) -> Spec:
    update: dict[str, Any] = {}
    if not spec.storage:
        update |= _dense_only(spec, spec, len(spec.inputs), ["dense"] * len(spec.outputs))
    if spec.backward:
        update["backward"] = _backward(spec, spec.backward)
    return spec.model_copy(update=update)


def _backward(spec: Spec, backward: Backward) -> Backward:
    update: dict[str, Any] = {}
    if not backward.differentiable:
        update["differentiable"] = tuple(
            name
            for name, tensor in spec.inputs.items()
            if tensor.dtype == "T" and tensor.values != "truth" and not tensor.index_into
        )
    if backward.reference is None:
        # Right ways to write one derivative disagree on NaN and the infinities.
        update["accuracy"] = backward.accuracy.model_copy(update={"non_finite": "open"})
        if "uses" not in backward.model_fields_set:
            update["uses"] = tuple(spec.inputs)
    backward = backward.model_copy(update=update)
    if backward.storage:
        return backward
    gradients = ["dense" if name in backward.differentiable else None for name in spec.inputs]
    inputs = len(spec.outputs) + len(backward.uses)
    return backward.model_copy(update=_dense_only(spec, backward, inputs, gradients))


def _dense_only(spec: Spec, direction: Direction, inputs: int, outputs: list[Any]) -> dict[str, Any]:
    """A spec that says nothing of storage takes no sparse tensor."""
    rule = (
        {"in": ["dense..."], "out": ["dense..."]}
        if repeat_of(spec)
        else {"in": ["dense"] * inputs, "out": outputs}
    )
    otherwise = direction.otherwise if "otherwise" in direction.model_fields_set else "error"
    return {"storage": (Rule.model_validate(rule),), "otherwise": otherwise}
