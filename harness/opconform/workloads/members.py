"""`FILE:NAME`, which picks one tensor of a file that holds several."""

import os
from collections.abc import Collection
from pathlib import Path

from opconform.errors import InputError, suggestion

_MOST_LISTED = 8


def split_member(given: Path) -> tuple[Path, str | None]:
    """The file, and the name after it, if there is one. Either may have a colon of its own."""
    text = str(given)
    for at in [len(text), *(at for at, character in enumerate(text) if character == ":")]:
        if os.path.isfile(text[:at]):  # noqa: PTH113 - It never raises.
            return Path(text[:at]), text[at + 1 :] or None
    return given, None


def chosen_member(names: Collection[str], member: str | None) -> str:
    """A file's only tensor needs no name."""
    if not names:
        raise InputError("it holds no tensor")
    if member is None and len(names) > 1:
        listed = ", ".join([*names][:_MOST_LISTED])
        more = f" and {len(names) - _MOST_LISTED:,} more" * (len(names) > _MOST_LISTED)
        raise InputError(f"it holds {listed}{more}; name one after the file, as in FILE:{next(iter(names))}")
    if member is not None and member not in names:
        raise InputError(f"it holds no tensor '{member}'.{suggestion(member, filter(None, names))}")
    return next(iter(names)) if member is None else member
