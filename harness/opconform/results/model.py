"""The results file, field by field. docs/formats.md is its manual."""

from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field

from opconform.errors import family_of

FORMAT = 1

Status = Literal["pass", "fail", "crash", "timeout", "known", "unsupported", "unavailable"]
Pace = Literal["faster", "slower", "same", "inconclusive"]
Role = Literal["given", "expected", "observed"]
FAILING = ("fail", "crash", "timeout")


class Entry(BaseModel):
    # Unknown fields are kept, so that adding one needs no new format.
    model_config = ConfigDict(extra="allow", defer_build=True, allow_inf_nan=False)


class Machine(Entry):
    host: str = ""
    """A digest of the host's name: enough to tell hosts apart, and fit to publish."""
    cpu: str = ""
    cores: int = 0
    system: str = ""
    versions: dict[str, str] = Field(default_factory=dict)


class Shard(Entry):
    index: int = Field(ge=1)
    count: int = Field(ge=1, le=10_000)
    of: str
    """A digest of the whole work, which the shards of one run share."""


class Run(Entry):
    command: Literal["check", "bench"]
    started: str
    seconds: float = 0.0
    seed: int
    profile: str | None = None
    selection: dict[str, list[str]] = Field(default_factory=dict)
    named: dict[str, list[str]] = Field(default_factory=dict)
    """Each backend that the command named, with the operators that it named."""
    machine: Machine = Field(default_factory=Machine)
    stopped: str | None = None
    """Why the run ended early."""
    shard: Shard | None = None
    threads: int | None = None
    """What every backend of a benchmark was given."""
    left_out: list[str] = Field(default_factory=list)
    """The user's workloads and saved failures that it could not check, in sentences."""
    digests: dict[str, str] = Field(default_factory=dict)
    """Of each option, and each backend's code, that the verdicts depend on. `--resume` compares them."""


class ConventionEntry(Entry):
    reason: str
    ops: list[str] = Field(default_factory=list)
    allows: list[str] = Field(default_factory=list)
    when: str | None = None


class BackendEntry(Entry):
    name: str
    source: str = ""
    available: bool = True
    reason: str | None = None
    device: str = "cpu"
    emulated: bool = False
    flush_to_zero: bool = False
    ulps: dict[str, float] = Field(default_factory=dict)
    precision: str = "strict"
    """The caller's policy, under which it was checked and its timed results were judged."""
    versions: dict[str, str] = Field(default_factory=dict)
    """Of its interpreter, and of the packages that it imported."""
    conventions: list[ConventionEntry] = Field(default_factory=list)


class RuleEntry(Entry):
    number: int | None
    inputs: list[str]
    outputs: list[str]
    when: str = ""
    stores: str = ""
    requests: list[str] = Field(default_factory=list)


class Grid(Entry):
    """A tensor, or a part of a large one, as a table. Its last axis runs across."""

    name: str
    role: Role = "given"
    storage: str = "dense"
    dtype: str = ""
    shape: list[int] = Field(default_factory=list)
    notes: list[str] = Field(default_factory=list)
    rows: list[list[int]] = Field(default_factory=list)
    """For each row, its index on the other axes."""
    columns: list[int] = Field(default_factory=list)
    cells: list[list[str | None]] = Field(default_factory=list)
    """None where nothing is stored."""
    wrong: list[tuple[int, int]] = Field(default_factory=list)
    """The places in `cells` that the judge refused."""


class AxisErrors(Entry):
    """The errors along one axis of a tensor."""

    length: int = Field(ge=1)
    affected: int
    """How many of its indices have an error."""
    ranges: list[tuple[int, int]]
    """The first few runs of such indices, each from its first to its last."""
    block: int = Field(ge=1)
    counts: list[int]
    """The errors in each `block` indices."""


class PlaneErrors(Entry):
    """The errors in blocks of two axes, summed over the other axes."""

    axes: tuple[int, int]
    block: tuple[int, int]
    counts: list[list[int]]


class ErrorMap(Entry):
    """Where the errors of a large output lie."""

    count: int
    is_statistical: bool = False
    """Whether it shows the outliers of the test of typical error, some of which may be right."""
    of_stored_values: bool = False
    """Whether the axes are those of a sparse tensor's `data`."""
    axes: list[AxisErrors]
    plane: PlaneErrors | None = None


class Table(Entry):
    headings: list[str]
    rows: list[list[str]]


class ExampleEntry(Entry):
    doc: str = ""
    tensors: list[tuple[str, str]] = Field(default_factory=list)
    """Pairs of a name and a line of text, for the attributes too."""
    grids: list[Grid] = Field(default_factory=list)


class Manual(Entry):
    """What a spec says for both its directions."""

    name: str
    summary: str = ""
    description: str = ""
    aliases: list[str] = Field(default_factory=list)
    tensors: Table
    dtypes: dict[str, list[str]] = Field(default_factory=dict)
    shapes: Table
    attributes: Table
    refusals: list[str] = Field(default_factory=list)
    assumptions: list[str] = Field(default_factory=list)
    examples: list[ExampleEntry] = Field(default_factory=list)


class OperatorEntry(Entry):
    name: str
    summary: str = ""
    description: str = ""
    signature: str = ""
    tags: list[str] = Field(default_factory=list)
    rules: list[RuleEntry] = Field(default_factory=list)
    inputs: list[str] = Field(default_factory=list)
    """A kernel's, with a star on one that repeats."""
    outputs: list[str] = Field(default_factory=list)
    errors: list[str] = Field(default_factory=list)
    """What a kernel must raise."""
    accuracy: str = ""
    workloads: list[str] = Field(default_factory=list)
    manual: Manual | None = None


class Coverage(Entry):
    classes: dict[str, int] = Field(default_factory=dict)
    requests: dict[str, int] = Field(default_factory=dict)
    layouts: dict[str, int] = Field(default_factory=dict)
    attributes: dict[str, list[str]] = Field(default_factory=dict)
    largest: int = 0
    """The most values that one input stored."""


class Unit(Entry):
    """One backend, operator, storage combination, rule and dtype."""

    backend: str
    op: str
    storage: list[str] = Field(default_factory=list)
    dtype: str = ""
    rule: int | None = None
    """The native rule's number in the spec. None for calls that the spec lets fall back."""
    arity: int | None = None
    """The number of forward inputs, for an operator that takes any number."""
    variant: str = ""
    """Which optional inputs are skipped, or how many parts the output has."""


class Check(Unit):
    status: Status
    served: Literal["native", "fallback", "none"] = "none"
    emulated: bool = False
    cases: int = 0
    nontrivial: int = 0
    declined: int = 0
    failed_as_known: int = 0
    skipped: int = 0
    """Cases inside a known failure that were not run, because it had cost too many processes."""
    excused: int = 0
    """Cases that a convention leaves out."""
    conventions: list[str] = Field(default_factory=list)
    """The reasons of the conventions that it relied on."""
    reason: str | None = None
    claim: str | None = None
    """What the kernels leave out."""
    failure: str | None = None
    worst_ulps: float | None = None
    worst_share_of_bound: float | None = None
    share_freed: float | None = None
    worst_share_of_typical: float | None = None
    largest_shapes: dict[str, list[int]] = Field(default_factory=dict)
    """By input, in the case with the most values."""
    longest: dict[str, int] = Field(default_factory=dict)
    """The greatest value that each length of the spec's shapes took."""
    smallest_error: float | None = None
    """A result that is scaled by 1 + this would have failed."""
    survivors: list[str] = Field(default_factory=list)
    """Mutants of the reference that differ from it, and that would have passed."""
    equivalents: list[str] = Field(default_factory=list)
    """Mutants that never differed from it."""
    blind: bool = False
    """Whether zeros would have passed. The status is then unsupported."""
    unmade: int = 0
    """Cases that no shapes fit."""
    over_budget: int = 0
    precision: str = "strict"
    coverage: Coverage | None = None
    reached: dict[str, bool] = Field(default_factory=dict)
    """For each kernel that might serve here, by its place in the backend: whether a case came to it."""


class Failure(Entry):
    id: str
    backend: str
    op: str
    storage: list[str] = Field(default_factory=list)
    dtypes: list[str] = Field(default_factory=list)
    """The first is that of the counterexample."""
    other_storage: list[list[str]] = Field(default_factory=list)
    status: Literal["fail", "crash", "timeout"]
    kind: str
    kernel: str = ""
    request: str = ""
    precision: str = "strict"
    message: str
    tensors: list[tuple[str, str]] = Field(default_factory=list)
    """The call as it is shown: pairs of a name and a line of text."""
    grids: list[Grid] = Field(default_factory=list)
    error_map: ErrorMap | None = None
    clues: list[str] = Field(default_factory=list)
    condition: str = ""
    case: dict[str, Any] | None = None
    """Left out when it is large; `file` always has it."""
    expected: dict[str, Any] | None = None
    observed: dict[str, Any] | None = None
    file: str | None = None
    replay: str | None = None
    snippet: str | None = None

    @property
    def family(self) -> str:
        return family_of(self.kind)


class KnownFailureEntry(Entry):
    backend: str
    op: str
    reason: str
    place: str
    still_fails: bool
    also: list[str] = Field(default_factory=list)
    snippet: str | None = None


class Ceiling(Entry):
    """What one device of one host can do at best, measured in the same run as its benchmarks."""

    host: str
    device: str
    bytes_per_s: float
    """Read and written, from main memory."""
    cached_bytes_per_s: float | None = None
    """The same, for buffers that stay in the last cache."""
    cache_bytes: int | None = None
    """The size of that cache."""
    flops_per_s: float | None = None
    """In a float32 matrix product."""
    run: str = ""
    """As for a benchmark."""


class SweepPoint(Entry):
    """A workload's place in a sweep. Its rows share `name`, and differ in `value` and `form`."""

    name: str
    over: Literal["size", "density"]
    value: float
    """The elements of the swept tensor, or the share of them that is stored."""
    pattern: str
    form: Literal["sparse", "dense"]
    """`dense` is the same call with every tensor dense."""


class Benchmark(Entry):
    backend: str
    op: str
    workload: str
    median_s: float | None
    """None unless the status is pass: a wrong kernel gets no figure."""
    status: Status = "pass"
    reason: str | None = None
    dtype: str = ""
    storage: list[str] = Field(default_factory=list)
    inputs: str = ""
    tags: list[str] = Field(default_factory=list)
    samples_s: list[float] = Field(default_factory=list)
    """One for each round, so that those of one workload pair up by position."""
    first_call_s: float | None = None
    upload_s: float | None = None
    prepare_s: float | None = None
    """Conversion to a library's tensors, and what a kernel prepares. It is not in the samples."""
    download_s: float | None = None
    bytes: int | None = None
    """Of the inputs and outputs, each counted once."""
    flops: int | None = None
    peak_bytes: int | None = None
    """How far one call raised the process's memory."""
    speedup: float | None = None
    """The baseline's time over this one's, from the same rounds."""
    speedup_interval: tuple[float, float] | None = None
    """At 95% confidence."""
    verdict: Pace | None = None
    baseline: str | None = None
    calls_reference: bool = False
    """Whether a kernel of another backend than `reference` ran the spec's reference function."""
    sweep: SweepPoint | None = None
    device: str = "cpu"
    host: str = ""
    run: str = ""
    """In a merged file, it tells the runs apart. Only rows of one run were timed in the same rounds."""
    replay: str | None = None
    """Of a failure: the command that runs the workload again."""
    error_map: ErrorMap | None = None

    def repeats(self, other: "Benchmark") -> bool:
        """Whether it ran on such inputs as `other`. One name may stand for other sizes in another run."""
        has_run = self.status not in ("unsupported", "unavailable")
        return has_run and (self.inputs, self.dtype) == (other.inputs, other.dtype)


class Results(Entry):
    format: int = FORMAT
    complete: bool = True
    runs: list[Run] = Field(default_factory=list)
    backends: list[BackendEntry] = Field(default_factory=list)
    operators: list[OperatorEntry] = Field(default_factory=list)
    checks: list[Check] = Field(default_factory=list)
    not_run: list[Unit] = Field(default_factory=list)
    failures: list[Failure] = Field(default_factory=list)
    known_failures: list[KnownFailureEntry] = Field(default_factory=list)
    benchmarks: list[Benchmark] = Field(default_factory=list)
    replaced_benchmarks: list[Benchmark] = Field(default_factory=list)
    """In a merged file: rows that a later run replaced, kept as the rivals of rows that still stand."""
    ceilings: list[Ceiling] = Field(default_factory=list)

    def rows(self) -> list[Check | Benchmark]:
        return [*self.checks, *self.benchmarks]
