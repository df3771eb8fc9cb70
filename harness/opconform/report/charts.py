"""What the charts show. templates/charts.html draws them."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field

from opconform.report.history import TimingChange
from opconform.report.scale import Scale, is_plottable
from opconform.report.speed import Host, Race, seconds
from opconform.report.text import duration, scaled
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
    label: str
    start: Point
    end: Point


@dataclass(frozen=True)
class Axis:
    label: str
    scale: Scale
    text: Callable[[float], str]


@dataclass(frozen=True)
class Plot:
    title: str
    x: Axis
    y: Axis
    series: list[Series]
    is_joined: bool = False
    roofs: list[Roof] = field(default_factory=list)


def speedup_scale(host: Host, races: Iterable[Race]) -> Scale:
    rows = [row for race in races for row in host.ratios(race)]
    return Scale.around(
        [1, *(end for row in rows for end in (row.speedup or 1, *(row.speedup_interval or ())))]
    )


def lanes(rows: Iterable[Benchmark]) -> list[tuple[str, float | None, tuple[float, float] | None]]:
    return [(row.backend, row.speedup, row.speedup_interval) for row in rows]


def change_scale(changes: Iterable[TimingChange]) -> Scale:
    ratios = [change.speedup for change in changes]
    return Scale.around(
        [0.8, 1.25, *(end for one in ratios for end in (one.estimate, *(one.interval or ())))]
    )


def sweep_plots(races: Iterable[Race]) -> list[Plot]:
    sweeps: dict[tuple[str, ...], dict[tuple[str, str], list[Point]]] = defaultdict(lambda: defaultdict(list))
    for row in (row for race in races for row in race.ranking):
        if (sweep := row.sweep) and is_plottable(sweep.value):
            place = _share(sweep.value) if sweep.over == "density" else scaled(sweep.value)
            title = f"{row.backend}, {sweep.form}, at {place}: {duration(seconds(row))}"
            lines = sweeps[f"{row.op} · {sweep.name}", sweep.over, sweep.pattern]
            lines[row.backend, sweep.form].append(Point(sweep.value, seconds(row), title))
    return [_sweep_plot(lines, *key) for key, lines in sweeps.items()]


def _sweep_plot(lines: dict[tuple[str, str], list[Point]], title: str, over: str, pattern: str) -> Plot:
    points = [point for line in lines.values() for point in line]
    across = Scale.around(point.x for point in points)
    return Plot(
        f"{title}, by {over}",
        Axis(f"share stored, {pattern}", across, _share)
        if over == "density"
        else Axis(f"elements, {pattern}", across, scaled),
        Axis("time", Scale.around(point.y for point in points), _round_duration),
        [
            Series(backend, sorted(line, key=lambda point: point.x), is_hollow=form == "dense")
            for (backend, form), line in lines.items()
        ],
        is_joined=True,
    )


def ceiling_plots(host: Host, races: Iterable[Race]) -> list[Plot]:
    """For each device: a roofline of the workloads that compute, and the bandwidth that all of them reach."""
    rows = [row for race in races for row in race.ranking if is_plottable(row.bytes)]
    plots = []
    for ceiling in (ceiling for ceiling in host.ceilings if is_plottable(ceiling.bytes_per_s)):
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
    across = Scale.around([*(point.x for point in points), *ridge])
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
    across = Scale.around(point.x for point in points)
    roofs = [
        Roof(label, Point(across.low, bandwidth), Point(across.high, bandwidth))
        for label, bandwidth in _bandwidths(ceiling)
    ]
    x = Axis("size of the inputs and outputs", across, lambda size: scaled(size, "B"))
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
    return Axis(unit, Scale.around((point.y for point in (*points, *ends)), margin=0.08), scaled)


def _share(value: float) -> str:
    return f"{100 * value:.3g}%"


def _round_duration(value: float) -> str:
    number, unit = duration(value).split()
    return f"{float(number):g} {unit}"
