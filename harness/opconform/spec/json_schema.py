"""The spec file's JSON Schema, by which an editor completes and checks its keys."""

import json
from typing import Any

from pydantic.json_schema import GenerateJsonSchema

from opconform.spec.schema import FORMAT, Spec

SCHEMA_FILE = "spec.schema.json"


class _Untitled(GenerateJsonSchema):
    def field_title_should_be_set(self, schema: Any) -> bool:
        return False


def schema_text() -> str:
    schema = Spec.model_json_schema(schema_generator=_Untitled)
    schema["properties"]["extends"] = {"type": "string"}
    # What a spec inherits, it need not repeat.
    required = {"if": {"not": {"required": ["extends"]}}, "then": {"required": schema.pop("required")}}
    for overridden in ("Attribute", "Workload"):
        del schema["$defs"][overridden]["required"]
    about = {"$schema": _Untitled.schema_dialect, "title": f"An opconform spec, format {FORMAT}"}
    return json.dumps(schema | required | about, indent=1, sort_keys=True) + "\n"
