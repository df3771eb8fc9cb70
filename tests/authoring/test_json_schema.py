"""The published JSON Schema is current, takes our specs, and refuses mistakes."""

import json
from pathlib import Path

import pytest
from jsonschema import Draft202012Validator

from opconform.spec.json_schema import schema_text
from opconform.spec.yaml_file import read_yaml

ROOT = Path(__file__).parents[2]
SCHEMA = json.loads((ROOT / "specs" / "spec.schema.json").read_text())
SOFTMAX = read_yaml(ROOT / "examples" / "operators" / "softmax.yaml").data


def test_it_is_current():
    assert json.loads(schema_text()) == SCHEMA, "run: opconform schema > specs/spec.schema.json"


def test_it_takes_every_spec():
    Draft202012Validator.check_schema(SCHEMA)
    validator = Draft202012Validator(SCHEMA)
    for path in (*ROOT.glob("specs/*/[!_]*.yaml"), *ROOT.glob("examples/operators/*.yaml")):
        assert [error.message for error in validator.iter_errors(read_yaml(path).data)] == [], path


@pytest.mark.parametrize(
    "spec",
    [
        SOFTMAX | {"sumary": ""},
        SOFTMAX | {"dtypes": {"T": ["flaot32"]}},
        SOFTMAX | {"reference": "softmax"},
        {key: value for key, value in SOFTMAX.items() if key != "shapes"},
    ],
)
def test_it_refuses_a_mistake(spec):
    assert not Draft202012Validator(SCHEMA).is_valid(spec)
