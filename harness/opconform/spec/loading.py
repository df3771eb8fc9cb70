"""From spec files to specs: templates, the functions beside them, defaults and checks."""

import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path
from typing import Any

from opconform.errors import InputError, suggestion
from opconform.spec.consistency import check_consistency
from opconform.spec.functions import anchored
from opconform.spec.optional import CHECKED_PARTS, narrowed, optional_inputs, parts_of
from opconform.spec.schema import FORMAT, OUTPUTS, Attribute, Backward, Direction, Rule, Spec
from opconform.spec.sources import SHIPPED, spec_files
from opconform.spec.validation import as_list, validated
from opconform.spec.variadic import repeat_of, variants
from opconform.spec.yaml_file import Document, read_yaml

NAMESPACE = "_namespace.yaml"
"""The template of every spec in its folder. The folder's name is the prefix of their names."""
_FUNCTION_KEYS = ("reference", "equivalent", "helpers", "valid_inputs", "open")
_OTHER_KINDS = ({"workloads"}, {"failures"})
"""The keys of our other files, which may lie among the specs."""


def load_specs(directories: Sequence[Path]) -> list[Spec]:
    """A directory's templates serve it and the later ones. A file in two of the directories counts once."""
    specs = []
    templates: dict[str, Document] = {}
    defined_in: dict[str, Path] = {}
    for directory in directories:
        paths = _outside_namespaces(spec_files(directory))
        templates |= {path.stem: _read(path, directory) for path in paths if path.name.startswith("_")}
        for path in paths:
            if path.name.startswith("_") or path in defined_in.values():
                continue
            document = _extended(_read(path, directory), templates, ())
            if isinstance(document.data, dict) and set(document.data) - {"format"} in _OTHER_KINDS:
                continue
            specs.append(spec := spec_of(document))
            if ":" in spec.name:
                raise document.error(("name",), f"a name gets its prefix from a folder that has {NAMESPACE}")
            for name in (spec.name, *spec.aliases):
                if defined_in.setdefault(name, path) != path:
                    raise document.error(("name",), f"'{name}' is already defined in {defined_in[name]}")
    return specs


def _namespace_folders(paths: Sequence[Path]) -> list[Path]:
    return [path.parent for path in paths if path.name == NAMESPACE]


def _outside_namespaces(paths: Sequence[Path]) -> list[Path]:
    folders = tuple(f"{folder}{os.sep}" for folder in _namespace_folders(paths))
    return [path for path in paths if not str(path).startswith(folders)]


@dataclass(frozen=True)
class UnreadSpec:
    family: str
    """Its folder, from the namespace's own on, as in `onnx/shape`. It is one of the spec's tags."""
    read: Callable[[], Spec]


def namespaced_specs(directories: Sequence[Path]) -> dict[str, UnreadSpec]:
    """The specs of every namespace, by name. No file is read here."""
    loaders: dict[str, UnreadSpec] = {}
    defined_in: dict[str, Path] = {}
    for directory in directories:
        paths = spec_files(directory)
        for folder in _namespace_folders(paths):
            inside = [path for path in paths if str(path).startswith(f"{folder}{os.sep}")]
            templates = cache(partial(_templates, inside, directory))
            for path in (path for path in inside if not path.name.startswith("_")):
                name = f"{folder.name}:{path.stem}"
                if defined_in.setdefault(name, path) != path:
                    raise InputError(f"{path}: '{name}' is already defined in {defined_in[name]}")
                family = path.parent.relative_to(folder.parent).as_posix()
                loaders[name] = UnreadSpec(
                    family, partial(_namespaced_spec, name, family, path, directory, templates)
                )
    return dict(sorted(loaders.items()))


def _templates(paths: Sequence[Path], root: Path) -> dict[str, Document]:
    return {path.stem: _read(path, root) for path in paths if path.name.startswith("_")}


def _namespaced_spec(
    name: str, family: str, path: Path, root: Path, templates: Callable[[], dict[str, Document]]
) -> Spec:
    own, base = _extended(_read(path, root), templates(), ()), templates()[Path(NAMESPACE).stem]
    if not isinstance(own.data, dict):
        raise own.error((), "expected keys with values here")
    for key in ("name", "aliases", "storage", "backward"):
        if key in own.data:
            raise own.error(
                (key,), "a spec in a namespace has the name of its file, is dense and has no gradient"
            )
    document = _upon(base, own)
    tags = [*dict.fromkeys([name.partition(":")[0], family]), *as_list(own.data.get("tags") or [])]
    document.data |= {"name": name, "tags": tags}
    return spec_of(document)


def spec_of(document: Document) -> Spec:
    written = validated(Spec, document, FORMAT)
    _require_combinable(written, document)
    spec = with_defaults(written)
    for variant in [narrowed(spec, (), CHECKED_PARTS[0])] if parts_of(spec) else variants(spec):
        check_consistency(variant, document, repeats=repeat_of(spec) is not None)
    return spec


def _require_combinable(spec: Spec, document: Document) -> None:
    """The features of dense, forward-only catalogs do not combine with those of sparse ones."""
    outputs = spec.outputs.values()
    varies = bool(optional_inputs(spec)) or any(output.parts for output in outputs)
    if (varies or any(one.optional or one.largest_shape for one in outputs)) and (
        spec.storage or spec.backward
    ):
        raise document.error((), "`optional`, `parts` and `largest_shape` exclude `storage` and `backward`")
    if (spec.valid_inputs or spec.accuracy.open) and spec.storage:
        raise document.error(("storage",), "`valid_inputs` and `open` are for dense tensors only")
    if repeat_of(spec) and (varies or any(kind.input is not None for kind in spec.attributes.values())):
        raise document.error(("inputs",), "`repeat` excludes `optional`, `parts` and an attribute's `input`")
    if any(output.parts for output in outputs) and len(outputs) > 1:
        raise document.error(("outputs",), "an output in `parts` must be the only one")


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
            key: _with_functions(item, change, is_function or key in _FUNCTION_KEYS)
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
    return _upon(template, Document(own, document.places, document.dotted))


def _upon(template: Document, document: Document) -> Document:
    inherited = {key: text for key, text in template.dotted.items() if key not in document.places}
    return Document(
        _merged(template.data, document.data), template.places | document.places, inherited | document.dotted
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
    if optional := tuple(name for name, output in spec.outputs.items() if output.optional):
        asked = Attribute(
            type="outputs", choices=optional, default=(), doc="The optional outputs to compute."
        )
        update["attributes"] = {OUTPUTS: asked, **spec.attributes}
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
