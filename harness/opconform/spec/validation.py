"""Pydantic models for users' YAML files, with errors that give file, line and cause."""

import re
from typing import Any, TypeVar

from pydantic import BaseModel, ConfigDict, ValidationError, model_validator
from pydantic_core import PydanticCustomError

from opconform.errors import InputError, suggestion
from opconform.files import require_format
from opconform.spec.yaml_file import Document, Key


class Section(BaseModel):
    """A mapping in a file, in which an unknown key is an error."""

    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _refuse_unknown_keys(cls, data: Any) -> Any:
        known = [field.alias or name for name, field in cls.model_fields.items()]
        for key in data if isinstance(data, dict) else ():
            if key not in known:
                context = {"key": key, "hint": suggestion(key, known)}
                raise PydanticCustomError("unknown_key", "unknown key '{key}'.{hint}", context)
        return data


Model = TypeVar("Model", bound=Section)


def validated(model: type[Model], document: Document, newest_format: int) -> Model:
    if isinstance(document.data, dict) and "format" in document.data:
        try:
            require_format(document.data["format"], newest_format)
        except InputError as error:
            raise document.error(("format",), str(error)) from None
    try:
        found = model.model_validate(document.data)
    except ValidationError as error:
        raise _explained(error, document) from None
    for key, text in document.dotted.items():
        if isinstance(_value_at(found, key), int):
            whole, thousands = text.partition(".")[0], text.replace(".", "")
            raise document.error(key, f"{text} may mean {whole} or {thousands}; write it without the point")
    return found


def _value_at(value: Any, key: Key) -> Any:
    for part in key:
        entries = dict(enumerate(value)) if isinstance(value, tuple | list) else value
        value = dict(entries).get(part) if isinstance(entries, dict | BaseModel) else None
    return value


def _explained(error: ValidationError, document: Document) -> InputError:
    problem = error.errors()[0]
    key, context, cause = problem["loc"], problem.get("ctx", {}), problem["msg"].removeprefix("Value error, ")
    if problem["type"] == "unknown_key":
        key = (*key, context["key"])
    elif problem["type"] == "missing":
        cause = f"the key '{key[-1]}' is missing"
    elif problem["type"] == "literal_error":
        choices = re.findall(r"'([^']*)'", context["expected"])
        cause = f"{problem['input']!r} is not allowed here.{suggestion(problem['input'], choices)}"
    elif problem["type"] in ("model_type", "dict_type"):
        cause = "expected keys with values here"
    elif problem["input"] is None:
        cause = "the value is missing"
    elif problem["type"] == "tuple_type":
        cause = "expected a list here"
    return document.error(key, cause)


def as_list(value: Any) -> Any:
    """One word may stand for a list of one."""
    return [value] if isinstance(value, str) else value
