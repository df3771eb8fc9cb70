"""A file that holds a plain function, as a candidate."""

import inspect
from collections.abc import Callable, Container, Sequence
from types import ModuleType
from typing import Any

from opconform.backend.plugin import Backend
from opconform.devices.recognizing import reach_of
from opconform.errors import InputError

_USUAL_NAMES = ("kernel", "forward")


def function_in(
    module: ModuleType, attribute: str | None, names: Sequence[str], besides: Container[str] = ()
) -> Callable[..., Any]:
    """The one that `attribute` names. Else it is the first of `names`, or the file's only public function."""
    own = [
        name
        for name, x in vars(module).items()
        if (inspect.isfunction(x) or hasattr(x, "__wrapped__"))
        and x.__module__ == module.__name__
        and not name.startswith("_")
        and name not in besides
    ]
    usual = [name for name in _USUAL_NAMES if name in own] or own
    for name in [attribute] if attribute else [*names, *usual * (len(usual) == 1)]:
        if callable(found := getattr(module, name, None)):
            return found  # type: ignore[no-any-return]
    choice = f"several functions. Name one, as in FILE.py:{own[0]}" if own else "no function"
    raise InputError(
        f"it does not define `{attribute or names[0]}`" + f", and has {choice}" * (not attribute)
    )


def backend_around(op: str, dtypes: Sequence[str], module: ModuleType, attribute: str | None) -> Backend:
    """It serves the dense calls of one operator. Its arrays are torch's if the file imports torch."""
    function = function_in(module, attribute, ["backend", op.rpartition(":")[2]])
    imported = {x.__name__.partition(".")[0] for x in vars(module).values() if isinstance(x, ModuleType)}
    takes_torch = "torch" in imported and not reach_of(function).converts_numpy
    backend = Backend("candidate", arrays="torch" if takes_torch else "numpy")
    backend.kernel(op, "dense...", dtypes=dtypes)(function)
    return backend
