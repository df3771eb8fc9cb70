"""Exceptions and warnings, and the wording that they share."""

import difflib
from collections.abc import Iterable


class OperatorError(ValueError):
    """A call that the operator's spec refuses."""


class Unsupported(Exception):
    """A valid call that a backend does not serve. A kernel raises it to decline a case."""


class Unavailable(Exception):
    """A backend cannot load on this machine. The message says why, and what to install."""


class FallbackWarning(UserWarning):
    """A sparse call was served by a dense kernel."""


class InputError(ValueError):
    """A file, name or option from the user is unusable. The command line exits 2 on it."""


class GpuFull(InputError):
    """Other processes have left too little of a GPU's memory, so that a kernel cannot be judged."""


def family_of(kind: str) -> str:
    """Failures whose kinds are of one family may well have one cause."""
    return "value" if kind == "non-finite" else kind


def suggestion(word: object, known: Iterable[str]) -> str:
    """A sentence to append to a message about an unknown name: the nearest one, or the few there are."""
    by_lower = {name.lower(): name for name in known}
    if near := difflib.get_close_matches(str(word).lower(), by_lower, n=1):
        return f" Did you mean '{by_lower[near[0]]}'?"
    if 0 < len(by_lower) <= 16:
        return f" Choose from: {', '.join(by_lower.values())}."
    return ""
