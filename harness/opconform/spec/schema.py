"""The spec file, key by key. docs/specs.md is its manual."""

import math
from typing import Annotated, Any, Literal, Self

import ml_dtypes  # noqa: F401 - Importing it teaches NumPy the names of its types.
from pydantic import (
    BeforeValidator,
    Field,
    NonNegativeInt,
    PositiveInt,
    PrivateAttr,
    ValidationInfo,
    WithJsonSchema,
    field_validator,
    model_validator,
)

from opconform.errors import suggestion
from opconform.spec.validation import Section
from opconform.spec.yaml_file import unquoted
from opconform.tensors.containers import STORAGE_TYPES, storage_name
from opconform.tensors.dtypes import DTYPES, dtype_groups

FORMAT = 1
OUTPUTS = "outputs"
"""The attribute that names the optional outputs which a call asks for."""


def _expand_dtypes(names: Any) -> Any:
    if not isinstance(names, list):
        names = [names]
    groups = dtype_groups()
    for name in names:
        if name not in (*DTYPES, *groups):
            raise ValueError(f"unknown dtype '{name}'.{suggestion(name, [*DTYPES, *groups])}")
    chosen = [dtype for name in names for dtype in groups.get(name, [name])]
    return [dtype for dtype in DTYPES if dtype in chosen]


def _known_storage(name: Any) -> str:
    if storage_name(name) not in STORAGE_TYPES:
        raise ValueError(f"unknown storage type '{name}'.{suggestion(name, STORAGE_TYPES)}")
    return storage_name(name)


def _as_text(value: Any) -> Any:
    return str(value) if isinstance(value, int) else value


def _written_as(*forms: dict[str, Any]) -> WithJsonSchema:
    """For editors: what a file may hold, before it is converted."""
    return WithJsonSchema({"anyOf": list(forms)})


_DTYPE = {"enum": [*DTYPES, *dtype_groups()]}

# YAML reads the word null as nothing at all.
Request = Annotated[
    Literal["write", "add", "null"],
    BeforeValidator(lambda r: "null" if r is None else r),
    _written_as({"enum": ["write", "add", "null", None]}),
]
Storage = Annotated[
    str,
    BeforeValidator(_known_storage),
    _written_as({"enum": [*STORAGE_TYPES, "default"]}),
]
Pattern = Literal["uniform", "power-law", "banded"]
Dtypes = Annotated[
    tuple[str, ...],
    BeforeValidator(_expand_dtypes),
    Field(min_length=1),
    _written_as(_DTYPE, {"type": "array", "items": _DTYPE}),
]
Expression = Annotated[
    str, BeforeValidator(_as_text), _written_as({"type": ["string", "integer", "boolean"]})
]
Name = Annotated[str, Field(pattern=r"^[A-Za-z_][A-Za-z0-9_]*$")]
OperatorName = Annotated[str, Field(pattern=r"^([A-Za-z_][A-Za-z0-9_]*:)?[A-Za-z_][A-Za-z0-9_]*$")]
FunctionPath = Annotated[str, Field(pattern=r"^([\w.]+|.+\.[Pp][Yy]):\w+$")]


class Repeat(Section):
    least: NonNegativeInt = 1
    most: NonNegativeInt | None = None
    checked: tuple[NonNegativeInt, ...] = Field(min_length=1)


class Input(Section):
    doc: str = ""
    dtype: str = "T"
    values: Literal["numbers", "truth", "divisor"] = "numbers"
    domain: tuple[float, float] | None = None
    index_into: Expression | None = None
    in_range: bool = False
    from_end: bool = False
    optional: bool = False
    repeat: Repeat | None = None

    @model_validator(mode="before")
    @classmethod
    def _masks_hold_truth(cls, given: Any) -> Any:
        row = DTYPES.get(str(given.get("dtype"))) if isinstance(given, dict) else None
        return {"values": "truth"} | given if row and row.kind == "bool" else given


class Output(Section):
    doc: str = ""
    dtype: str = "T"
    each: bool = False
    optional: bool = False
    parts: Expression | None = None
    largest_shape: bool = False
    when: Expression | None = None
    overwrites: str | None = None
    fallback_storage: Expression | None = None


class Attribute(Section):
    type: Literal[
        "float",
        "scalar",
        "bool",
        "choice",
        "storage",
        "dtype",
        "axis",
        "axes",
        "int",
        "ints",
        "length",
        "count",
        "block",
        "floats",
        "text",
        "outputs",
    ]
    doc: str = ""
    default: Any = None
    choices: tuple[str, ...] = ()
    of: str | None = None
    draw: tuple[Any, ...] = ()
    among: Expression | None = None
    input: NonNegativeInt | None = None

    @field_validator("default", "draw")
    @classmethod
    def _without_quotes(cls, value: Any, info: ValidationInfo) -> Any:
        return value if info.data.get("type") in ("choice", "storage", "dtype", "text") else unquoted(value)

    @property
    def required(self) -> bool:
        return "default" not in self.model_fields_set


class Requirement(Section):
    holds: Expression
    error: str


class KernelError(Section):
    out_of_range: str
    before_truncation: bool = False
    or_unsorted: bool = False
    when: Expression | None = None
    doc: str


class Rule(Section):
    inputs: tuple[str, ...] = Field(alias="in")
    out: tuple[str | None, ...] = ()
    error: str | None = None
    when: Expression | None = None
    pattern: Literal["same", "exact", "within"] | None = None
    stores: str = ""
    requests: tuple[Request, ...] | None = None
    inplace: tuple[str, ...] | None = None
    full: tuple[str, ...] = ()
    full_or_empty: tuple[str, ...] = ()
    densify: Literal["always", "finite", "never"] = "always"
    reference: FunctionPath | None = None


class Accuracy(Section):
    exact: bool = False
    signed_zeros: bool = False
    equivalent: tuple[FunctionPath, ...] = ()
    overflow: Literal["frees", "avoided"] = "frees"
    non_finite: Literal["match", "defined", "open"] = "match"
    open: FunctionPath | None = None


class WorkloadTensor(Section):
    shape: tuple[NonNegativeInt, ...] | None = None
    storage: Storage = "dense"
    block: tuple[PositiveInt, PositiveInt] | None = None
    dtype: str | None = None
    stored: NonNegativeInt | None = None
    density: float | None = Field(default=None, ge=0, le=1)
    pattern: Pattern = "uniform"
    distinct: bool = False
    values: tuple[bool | int | float, ...] | None = Field(default=None, min_length=1)

    @model_validator(mode="after")
    def _values_fill_the_shape(self) -> Self:
        if self.values and (self.shape is None or math.prod(self.shape) != len(self.values)):
            raise ValueError(f"`values` needs a `shape` of {len(self.values)} elements")
        if self.values and (self.storage, self.stored, self.density) != ("dense", None, None):
            raise ValueError("`values` lists every element of a dense tensor")
        return self


class Workload(Section):
    doc: str = ""
    tags: tuple[str, ...] = ()
    dtype: str = "float32"
    inputs: dict[str, WorkloadTensor]
    attributes: dict[str, Any] = Field(default_factory=dict)


class Example(Section):
    doc: str = ""
    dtype: str = "float32"
    inputs: dict[str, Any]
    attributes: dict[str, Any] = Field(default_factory=dict)
    outputs: dict[str, Any]
    out_grad: Any = None
    gradients: dict[str, Any] = Field(default_factory=dict)


class Direction(Section):
    """What the forward and the backward pass each state for themselves."""

    reference: FunctionPath | None = None
    storage: tuple[Rule, ...] = ()
    otherwise: Literal["fallback", "error"] = "fallback"
    requests: tuple[Request, ...] = ("write", "add", "null")
    inplace: tuple[str, ...] = ()
    errors: tuple[KernelError, ...] = ()
    accuracy: Accuracy = Field(default_factory=Accuracy)
    workloads: dict[str, Workload] = Field(default_factory=dict)
    bytes: Expression | None = None
    flops: Expression | None = None


class Backward(Direction):
    doc: str = ""
    uses: tuple[str, ...] = ()
    differentiable: tuple[str, ...] = ()
    only_on_request: dict[str, Expression] = Field(default_factory=dict)
    zeros: dict[str, Literal["dense", "same"]] = Field(default_factory=dict)


class Spec(Direction):
    format: int = FORMAT
    name: OperatorName
    opset: PositiveInt | None = None
    summary: str
    reference: FunctionPath
    description: str = ""
    aliases: tuple[str, ...] = ()
    tags: tuple[str, ...] = ()
    helpers: dict[Name, FunctionPath] = Field(default_factory=dict)
    dtypes: dict[Name, Dtypes] = Field(default_factory=lambda: {"T": dtype_groups()["floats"]})
    usual_dtypes: dict[Name, Annotated[tuple[str, ...], Field(min_length=1)]] = Field(default_factory=dict)
    inputs: dict[Name, Input] = Field(min_length=1)
    attributes: dict[Name, Attribute] = Field(default_factory=dict)
    outputs: dict[Name, Output] = Field(default_factory=lambda: {"output": Output()}, min_length=1)
    shapes: tuple[dict[str, Expression], ...] = Field(min_length=1)
    requires: tuple[Requirement, ...] = ()
    assumes: tuple[str, ...] = ()
    valid_inputs: FunctionPath | None = None
    lengths: dict[Name, tuple[NonNegativeInt, PositiveInt | None]] = Field(default_factory=dict)
    rank_zero: bool = False
    dtype_codes: dict[NonNegativeInt, str | None] = Field(default_factory=dict)
    float_attributes: Literal["float32", "float64"] = "float64"
    backward: Backward | None = None
    examples: tuple[Example, ...] = ()
    _groups: dict[str, tuple[str, ...]] = PrivateAttr(default_factory=dict)

    @property
    def groups(self) -> dict[str, tuple[str, ...]]:
        """If an input was repeated: its name, and those of its copies."""
        return self._groups
