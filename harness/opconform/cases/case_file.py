"""Cases as JSON Lines. docs/formats.md describes a record."""

import json
import re
from dataclasses import asdict
from pathlib import Path
from typing import Any

from opconform.cases.case import PRIMERS, SHUFFLED, Case, Destination
from opconform.errors import InputError, suggestion
from opconform.files import read_text, require_format
from opconform.spec.arguments import variant_for
from opconform.spec.catalog import Catalog
from opconform.spec.operator import BACKWARD
from opconform.tensors.containers import Tensor
from opconform.tensors.invariants import defect
from opconform.tensors.memory import LAYOUTS, Tiling, Twin
from opconform.tensors.records import decode_tensor, encode_number, encode_tensor

FORMAT = 1
LIMIT_MIB = 512
MOST_REPEATS = 1000

_CONTENT = re.compile(r"[^\s\ufeff]")


def encode_case(case: Case) -> dict[str, Any]:
    count = len(case.operator.spec.inputs)
    record = {
        "format": FORMAT,
        "op": case.operator.spec.name,
        "attrs": {
            name: list(map(encode_number, v)) if isinstance(v, tuple) else encode_number(v)
            for name, v in case.attrs.items()
        },
        "inputs": case.operator.with_gaps([encode_tensor(tensor) for tensor in case.given[:count]]),
    }
    if case.operator.is_backward:
        record["out_grads"] = [encode_tensor(tensor) for tensor in case.given[count:]]
        record["wrt"] = list(case.plan.attrs["wrt"])
    if case.destinations:
        record["requests"] = {
            case.operator.outputs[at]: _encode_destination(case, to) for at, to in case.destinations.items()
        }
    optional = {
        "layouts": case.layouts,
        "primer": case.primer,
        "repeats": case.repeats > 1 and case.repeats,
        "twin": case.twin and asdict(case.twin),
        "refused": case.refused,
        "tiling": case.tiling and asdict(case.tiling),
    }
    return record | {key: value for key, value in optional.items() if value}


def _encode_destination(case: Case, to: Destination) -> dict[str, Any]:
    if to.over is not None:
        return {"req": to.request, "over": case.operator.inputs[to.over]}
    return {"req": to.request, "out": encode_tensor(to.old)}


def decode_case(record: Any, catalog: Catalog) -> Case:
    """Raises InputError for a record that is malformed, or that the spec refuses."""
    try:
        return _decode(record, catalog)
    except KeyError as error:
        raise InputError(f"the field {error} is missing") from None
    except (AttributeError, OverflowError, TypeError, ValueError) as error:
        raise InputError(str(error)) from None


def _decode(record: Any, catalog: Catalog) -> Case:
    if not isinstance(record, dict):
        raise TypeError("a case is a JSON object")
    if "checks" in record:
        raise TypeError("these are results; a saved case is a .jsonl file, in failures/ beside them")
    require_format(record.get("format", FORMAT), FORMAT)
    operator = catalog.operator(record["op"].removesuffix(BACKWARD) + BACKWARD * ("out_grads" in record))
    attrs = {name: value for name, value in record.get("attrs", {}).items() if name != "is_int"}
    operator = variant_for(operator.with_inputs(len(record["inputs"])), record["inputs"], attrs)
    inputs = [one for at, one in enumerate(record["inputs"]) if at not in operator.gaps]
    given = tuple(map(_tensor, [*inputs, *record.get("out_grads", [])]))
    refused = bool(record.get("refused"))
    plan = Case(operator, given, attrs, record.get("wrt"), refused=refused).plan
    destinations = {}
    for name, entry in record.get("requests", {}).items():
        over = (
            operator.inputs.index(_one_of("input", entry["over"], operator.inputs))
            if entry["req"] == "inplace"
            else None
        )
        at = operator.outputs.index(_one_of("output", name, operator.outputs))
        destinations[at] = Destination(entry["req"], _tensor(entry["out"]) if over is None else None, over)
    layouts = {
        _one_of("tensor", name, operator.inputs + operator.outputs): _one_of("layout", layout, LAYOUTS)
        for name, layout in record.get("layouts", {}).items()
    }
    primer = record.get("primer") and _one_of("primer", record["primer"], (*PRIMERS, SHUFFLED))
    if not 1 <= (repeats := int(record.get("repeats", 1))) <= MOST_REPEATS:
        raise ValueError(f"repeats must be from 1 to {MOST_REPEATS}")
    attrs = plan.settings
    twin = Twin(**record["twin"]) if "twin" in record else None
    wrt = plan.attrs.get("wrt")
    tiling = None
    if "tiling" in record:
        names = tuple(_one_of("input", name, operator.inputs) for name in record["tiling"]["names"])
        tiling = Tiling(names, max(int(record["tiling"]["times"]), 1))
    case = Case(operator, given, attrs, wrt, destinations, layouts, primer, repeats, twin, refused, tiling)
    if flaw := case.flaw():
        raise ValueError(flaw)
    return case


def _tensor(record: Any) -> Tensor:
    tensor = decode_tensor(record)
    if problem := defect(tensor):
        raise ValueError(f"a tensor is malformed: {problem}")
    return tensor


def _one_of(noun: str, word: str, known: Any) -> str:
    if word not in known:
        raise ValueError(f"the {noun} '{word}' does not fit this call.{suggestion(word, known)}")
    return word


def case_line(record: dict[str, Any]) -> str:
    return json.dumps(record, separators=(",", ":")) + "\n"


def read_cases(path: Path, catalog: Catalog) -> list[Case]:
    """One record per line; a record that an editor has spread over several lines is read too."""
    text = read_text(path, LIMIT_MIB)
    cases, position, decoder = [], 0, json.JSONDecoder()
    while start := _CONTENT.search(text, position):
        try:
            record, position = decoder.raw_decode(text, start.start())
            cases.append(decode_case(record, catalog))
        except json.JSONDecodeError as error:
            raise InputError(f"{path}:{error.lineno}: not valid JSON: {error.msg}") from None
        except (InputError, RecursionError) as error:
            raise InputError(f"{path}:{text.count(chr(10), 0, start.start()) + 1}: {error}") from None
    if not cases:
        raise InputError(f"{path}: holds no case")
    return cases
