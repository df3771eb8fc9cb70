"""Following a reference's choices among equal integers, which need no error bounds."""

from collections.abc import Callable
from typing import Any

import numpy as np

from opconform.judge.bounds.choices import Choices
from opconform.tensors.containers import Array


def _choosing(function: Callable[..., Array]) -> Callable[..., Array]:
    def method(self: "ChoosingArray", *args: Any, out: None = None, **options: Any) -> Array:
        keys = np.asarray(self, np.longdouble)
        return self.choices.make(function, keys, np.zeros_like(keys), *args, **options)

    return method


class ChoosingArray(np.ndarray[Any, Any]):
    """An array whose `argmax`, `argsort` and the like ask `choices`. NumPy's functions call these too."""

    choices: Choices

    @staticmethod
    def of(array: Array, choices: Choices) -> "ChoosingArray":
        view: ChoosingArray = array.view(ChoosingArray)
        view.choices = choices
        return view

    def __array_finalize__(self, source: Any) -> None:
        self.choices = getattr(source, "choices", None) or Choices()

    def __array_function__(self, function: Any, types: Any, args: Any, options: Any) -> Any:
        result = super().__array_function__(function, types, args, options)
        return self.of(result, self.choices) if type(result) is np.ndarray else result

    argmax = _choosing(np.argmax)
    argmin = _choosing(np.argmin)
    argsort = _choosing(np.argsort)
    argpartition = _choosing(np.argpartition)
