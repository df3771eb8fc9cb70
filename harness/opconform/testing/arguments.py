"""The arguments of a user's function, as a flat list of arrays and a pattern to put them back into."""

import inspect
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

Function = Callable[..., Any]


@dataclass(frozen=True)
class Slot:
    """The place of one array among the arguments."""

    position: int


@dataclass(frozen=True)
class Arguments:
    positional: tuple[Any, ...]
    keywords: dict[str, Any] = field(default_factory=dict)

    @staticmethod
    def of_arrays(count: int) -> "Arguments":
        return Arguments(tuple(map(Slot, range(count))))

    def filled(self, arrays: Sequence[Any]) -> tuple[tuple[Any, ...], dict[str, Any]]:
        def fill(path: tuple[Any, ...], x: Any) -> Any:
            return arrays[x.position] if isinstance(x, Slot) else x

        return mapped(fill, self.positional), mapped(fill, self.keywords)


@dataclass(frozen=True, eq=False)
class Bound:
    """A function of the arrays alone."""

    function: Function
    arguments: Arguments

    def __call__(self, *arrays: Any, **attrs: Any) -> Any:
        positional, keywords = self.arguments.filled(arrays)
        return self.function(*positional, **keywords, **attrs)


def mapped(change: Callable[[tuple[Any, ...], Any], Any], given: Any, path: tuple[Any, ...] = ()) -> Any:
    """Change each item of nested tuples, lists and dicts. `change` also gets the keys that lead to it."""
    if type(given) is dict:
        return {key: mapped(change, item, (*path, key)) for key, item in given.items()}
    if type(given) in (tuple, list) or (isinstance(given, tuple) and hasattr(given, "_make")):
        items = [mapped(change, item, (*path, at)) for at, item in enumerate(given)]
        return getattr(given, "_make", type(given))(items)
    return change(path, given)


def returned_items(result: Any, path: str = "") -> Iterator[tuple[str, Any]]:
    """Each item of a result, with the subscripts that reach it. A plain dict's order means nothing."""
    if isinstance(result, Mapping):
        for key in sorted(result, key=str) if type(result) is dict else result:
            yield from returned_items(result[key], f"{path}[{key!r}]")
    elif isinstance(result, tuple | list):
        for at, item in enumerate(result):
            yield from returned_items(item, f"{path}[{at}]")
    elif result is not None:
        yield path, result


def signature_of(function: Function) -> inspect.Signature | None:
    """That of a module is its `forward`'s. A built-in function may have none."""
    try:
        return inspect.signature(
            function if inspect.isclass(function) else getattr(function, "forward", function)
        )
    except (TypeError, ValueError):
        return None


def positional_names(function: Function) -> list[str]:
    parameters = signature.parameters.values() if (signature := signature_of(function)) else ()
    return [one.name for one in parameters if one.kind in (one.POSITIONAL_ONLY, one.POSITIONAL_OR_KEYWORD)]


def name_of(function: Function) -> str:
    """A module, and the `apply` of an `autograd.Function`, go by the name of their class."""
    if isinstance(owner := getattr(function, "__self__", None), type) and hasattr(owner, "backward"):
        return owner.__name__
    name = getattr(function, "__name__", type(function).__name__ if hasattr(function, "forward") else "")
    return name_of(function.function) if isinstance(function, Bound) else str(name).strip("<>")
