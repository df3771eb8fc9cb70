"""Drafting a known-failure file from results."""

import re
import tempfile
import textwrap
from pathlib import Path
from typing import Any

import yaml

from opconform.cases.case_file import decode_case, encode_case, read_cases
from opconform.errors import InputError
from opconform.files import write_atomically
from opconform.known.entries import FORMAT, read_known
from opconform.results.model import Failure
from opconform.spec.catalog import catalog

_HEADER = f"""\
# An entry excuses failures of its `kinds` inside its `when`, so keep both narrow.
format: {FORMAT}
failures:
"""


def draft_known(failures: list[Failure], path: Path) -> list[dict[str, Any]]:
    """Add an entry for each failure that the file does not cover yet, and return those."""
    listed = read_known(path, catalog()) if path.exists() else []
    entries = []
    for failure in failures:
        if failure.case is None and failure.file is None:
            continue
        case = (
            decode_case(failure.case, catalog())
            if failure.case
            else read_cases(Path(str(failure.file)), catalog())[0]
        )
        if not any(known.covers(case) and failure.family in known.kinds for known in listed):
            entries.append(_entry(failure, encode_case(case)))
    if entries:
        _append(
            path,
            yaml.safe_dump(entries, sort_keys=False, allow_unicode=True, default_flow_style=None, width=110),
        )
    return entries


def _entry(failure: Failure, record: dict[str, Any]) -> dict[str, Any]:
    entry = {
        "op": failure.op,
        "reason": failure.message.encode(
            "utf-8", "backslashreplace"
        ).decode(),  # YAML has no lone surrogates.
        "kinds": [failure.family],
        "storage": None if failure.other_storage else failure.storage,
        "dtypes": failure.dtypes,
        "when": failure.condition,
        "counterexample": record,
    }
    return {key: value for key, value in entry.items() if value}


def _append(path: Path, entries: str) -> None:
    """As text, so that the author's comments stay. The file is only replaced by one that reads back."""
    try:
        before = path.read_text("utf-8-sig").rstrip() + "\n" if path.exists() else _HEADER
    except UnicodeError:
        raise InputError(f"{path}: save it as UTF-8, so that entries can be added") from None
    before = re.sub(r"^failures: *\[\] *$", "failures:", before, flags=re.MULTILINE)
    first_item = re.search(r"^( *)- ", before, re.MULTILINE)
    text = before + textwrap.indent(entries, first_item[1] if first_item else "  ")
    with tempfile.TemporaryDirectory() as directory:
        trial = Path(directory, path.name)
        write_atomically(trial, text)
        try:
            read_known(trial, catalog())
        except InputError as error:
            raise InputError(
                f"{path}: cannot add to it; `failures` must be its last key, as a block list ({error})"
            ) from None
    write_atomically(path, text)
