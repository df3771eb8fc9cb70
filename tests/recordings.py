"""Calls recorded from MXNet 1.9.1. records/README.md describes them."""

import json
import tomllib
from pathlib import Path

from opconform.spec.catalog import catalog
from opconform.tensors.records import decode_tensor

RECORDS = [
    record
    for path in sorted((Path(__file__).parent / "records").glob("*.jsonl"))
    for record in map(json.loads, path.read_text().splitlines())
    if record["op"] in catalog().specs
]

DEPARTURES = {
    name: entry["kind"]
    for path in (Path(__file__).parent / "records").glob("departures*.toml")
    for entry in tomllib.loads(path.read_text())["departure"]
    for name in entry["records"]
}
"""Trusted records that a spec departs from on purpose, and how."""


def records_of(op, suspect=False):
    return [record for record in RECORDS if record["op"] == op and ("suspect" in record) == suspect]


def attrs_of(record):
    return {name: value for name, value in record["attrs"].items() if name != "is_int"}


def tensors(record, field):
    return [entry and decode_tensor(entry) for entry in record[field]]
