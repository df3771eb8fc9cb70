"""What the charts show. templates/charts.html draws them."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field

from opconform.report.history import TimingChange
from opconform.report.scale import LogScale, is_plottable
from opconform.report.speed import TimingGroup
from opconform.report.text import duration, scaled
from opconform.report.workload_timings import WorkloadTimings, seconds
from opconform.results.model import Benchmark, Ceiling


@dataclass(frozen=True)
class Point:
    x: float
    y: float
    title: str = ""


@dataclass(frozen=True)
class Series:
    backend: str
    points: list[Point]
    is_hollow: bool = False


@dataclass(frozen=True)
class Roof:
    """A ceiling, drawn as a line."""

    label: str
    start: Point
    end: Point


@dataclass(frozen=True)
class Axis:
    label: str
    scale: LogScale
    text: Callable[[float], str]


@dataclass(frozen=True)
class Plot:
    title: str
    x: Axis
    y: Axis
    series: list[Series]
    is_joined: bool = False
    roofs: list[Roof] = field(default_factory=list)
    workloads: list[WorkloadTimings] = field(default_factory=list)
    """The points of a sweep, by which a search finds its plot."""


def speedup_scale(group: TimingGroup, workloads: Iterable[WorkloadTimings]) -> LogScale:
    rows = [row for timings in workloads for row in group.ratios(timings)]
    return LogScale.around(
        [1, *(end for row in rows for end in (row.speedup or 1, *(row.speedup_interval or ())))]
    )


def lanes(rows: Iterable[Benchmark]) -> list[tuple[str, float | None, tuple[float, float] | None]]:
    return [(row.backend, row.speedup, row.speedup_interval) for row in rows]


def change_scale(changes: Iterable[TimingChange]) -> LogScale:
    ratios = [change.speedup for change in changes]
    return LogScale.around(
        [0.8, 1.25, *(end for one in ratios for end in (one.estimate, *(one.interval or ())))]
    )


def sweep_plots(workloads: Iterable[WorkloadTimings]) -> list[Plot]:
    """Each run of a sweep has a plot of its own."""
    sweeps: dict[tuple[str, ...], list[WorkloadTimings]] = defaultdict(list)
    for timings in workloads:
        row = timings.workload
        if (sweep := row.sweep) and is_plottable(sweep.value) and timings.ranking:
            sweeps[row.run, f"{row.op} · {sweep.name}", sweep.over, sweep.pattern].append(timings)
    return [_sweep_plot(found, *key[1:]) for key, found in sweeps.items()]


def _sweep_plot(workloads: list[WorkloadTimings], title: str, over: str, pattern: str) -> Plot:
    lines: dict[tuple[str, str], list[Point]] = defaultdict(list)
    for row in (row for timings in workloads for row in timings.ranking):
        if sweep := row.sweep:
            place = _share(sweep.value) if over == "density" else scaled(sweep.value)
            label = f"{row.backend}, {sweep.form}, at {place}: {duration(seconds(row))}"
            lines[row.backend, sweep.form].append(Point(sweep.value, seconds(row), label))
    points = [point for line in lines.values() for point in line]
    across = LogScale.around(point.x for point in points)
    return Plot(
        f"{title}, by {over}",
        Axis(f"share stored, {pattern}", across, _share)
        if over == "density"
        else Axis(f"elements, {pattern}", across, scaled),
        Axis("time", LogScale.around(point.y for point in points), _round_duration),
        [
            Series(backend, sorted(line, key=lambda point: point.x), is_hollow=form == "dense")
            for (backend, form), line in lines.items()
        ],
        is_joined=True,
        workloads=workloads,
    )


def ceiling_plots(group: TimingGroup) -> list[Plot]:
    """For each device: a roofline of the workloads that compute, and the bandwidth that all of them reach."""
    workloads = [timings for timings in group.workloads if not group.beats_ceiling(timings)]
    rows = [row for timings in workloads for row in timings.ranking if is_plottable(row.bytes)]
    plots = []
    for ceiling in (ceiling for ceiling in group.ceilings.values() if is_plottable(ceiling.bytes_per_s)):
        own = [row for row in rows if row.device == ceiling.device]
        computing = [row for row in own if is_plottable(row.flops)]
        plots += [_roofline(ceiling, computing)] if computing else []
        plots += [_bandwidth(ceiling, own)] if own else []
    return plots


def _roofline(ceiling: Ceiling, rows: Sequence[Benchmark]) -> Plot:
    series = _scatter(rows, lambda row: ((row.flops or 0) / (row.bytes or 1), row.flops or 0), "FLOP/s")
    points = [point for one in series for point in one.points]
    peak = ceiling.flops_per_s if is_plottable(ceiling.flops_per_s) else None
    ridge = [2 * peak / ceiling.bytes_per_s] if peak else []
    across = LogScale.around([*(point.x for point in points), *ridge])
    roofs = []
    for label, bandwidth in _bandwidths(ceiling):
        end = max(across.low, min(across.high, peak / bandwidth if peak else across.high))
        roofs.append(Roof(label, Point(across.low, across.low * bandwidth), Point(end, end * bandwidth)))
    if peak:
        start = min(roof.end.x for roof in roofs)
        roofs.append(Roof(f"float32 {scaled(peak, 'FLOP/s')}", Point(start, peak), Point(across.high, peak)))
    x, y = Axis("flops per byte", across, "{:g}".format), _rate_axis("FLOP/s", points, roofs)
    return Plot(f"Roofline of {ceiling.device}", x, y, series, roofs=roofs)


def _bandwidth(ceiling: Ceiling, rows: Sequence[Benchmark]) -> Plot:
    series = _scatter(rows, lambda row: (row.bytes or 0, row.bytes or 0), "B/s")
    points = [point for one in series for point in one.points]
    across = LogScale.around(point.x for point in points)
    roofs = [
        Roof(label, Point(across.low, bandwidth), Point(across.high, bandwidth))
        for label, bandwidth in _bandwidths(ceiling)
    ]
    x = Axis("bytes that must move", across, lambda size: scaled(size, "B"))
    return Plot(f"Bandwidth on {ceiling.device}", x, _rate_axis("B/s", points, roofs), series, roofs=roofs)


def _bandwidths(ceiling: Ceiling) -> list[tuple[str, float]]:
    measured = {"memory": ceiling.bytes_per_s, "cache": ceiling.cached_bytes_per_s}
    return [
        (f"{name} {scaled(rate, 'B/s')}", rate)
        for name, rate in measured.items()
        if rate and is_plottable(rate)
    ]


def _scatter(
    rows: Sequence[Benchmark], place: Callable[[Benchmark], tuple[float, float]], unit: str
) -> list[Series]:
    """`place` gives a row's x, and the amount whose rate is its y."""
    points = defaultdict(list)
    for row in rows:
        x, amount = place(row)
        title = f"{row.backend} · {row.op} · {row.workload}: {scaled(amount / seconds(row), unit)}"
        points[row.backend].append(Point(x, amount / seconds(row), title))
    return [Series(backend, found) for backend, found in points.items()]


def _rate_axis(unit: str, points: Sequence[Point], roofs: Sequence[Roof]) -> Axis:
    ends = [end for roof in roofs for end in (roof.start, roof.end)]
    return Axis(unit, LogScale.around((point.y for point in (*points, *ends)), margin=0.08), scaled)


def _share(value: float) -> str:
    return f"{100 * value:.3g}%"


def _round_duration(value: float) -> str:
    number, unit = duration(value).split()
    return f"{float(number):g} {unit}"
