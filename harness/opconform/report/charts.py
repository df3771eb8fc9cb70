"""Benchmark charts, as SVG to put inside a page."""

import io
import math
import warnings
from collections.abc import Sequence

from matplotlib import rc_context
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, LogLocator, NullLocator

from opconform.report.text import printable
from opconform.results.model import Benchmark

# Okabe and Ito's palette, and a marker each, so that series differ without colour too.
_SERIES = (
    ("#0072b2", "o"),
    ("#d55e00", "s"),
    ("#009e73", "D"),
    ("#cc79a7", "^"),
    ("#e69f00", "v"),
    ("#56b4e9", "P"),
)
# Stands for the page's text colour, which depends on its theme.
_INK = "#010203"
_STYLE = {
    "svg.fonttype": "none",
    "svg.hashsalt": "opconform",
    "text.parse_math": False,
    "font.size": 9,
    **dict.fromkeys(
        ["text.color", "axes.labelcolor", "axes.edgecolor", "xtick.color", "ytick.color", "grid.color"], _INK
    ),
}


def speedup_chart(benchmarks: Sequence[Benchmark]) -> str | None:
    """A marker at each median, and a line from the slowest sample to the fastest."""
    rows = [row for row in benchmarks if row.speedup and row.speedup > 0 and row.backend != row.baseline]
    if not rows:
        return None
    labels = list(dict.fromkeys(_label(row) for row in rows))
    backends = list(dict.fromkeys(row.backend for row in rows))
    with rc_context(_STYLE), warnings.catch_warnings():  # type: ignore[arg-type]
        warnings.simplefilter("ignore")  # The browser draws the text, so a glyph that is missing here is not.
        figure = Figure(figsize=(9, 1.1 + len(labels) * (0.17 + 0.07 * len(backends))), layout="constrained")
        axes = figure.subplots()
        markers, reach = [], [1.0]
        for number, backend in enumerate(backends):
            colour, marker = _SERIES[number % len(_SERIES)]
            own = [row for row in rows if row.backend == backend]
            heights = [
                labels.index(_label(row)) + (number - (len(backends) - 1) / 2) * 0.7 / len(backends)
                for row in own
            ]
            slowest, fastest = zip(*map(_range, own), strict=True)
            axes.hlines(heights, slowest, fastest, color=colour, linewidth=1.5, alpha=0.55)
            markers.append(
                axes.scatter(
                    [row.speedup or 1 for row in own], heights, color=colour, marker=marker, s=28, zorder=3
                )
            )
            reach += [*slowest, *fastest]
        axes.axvline(1, color=_INK, linewidth=1)
        axes.set_xscale("log")
        axes.set_xlim(min(reach) / 1.25, max(reach) * 1.25)
        axes.xaxis.set_major_locator(
            LogLocator(subs=(1, 2, 5) if math.log10(max(reach) / min(reach)) < 4 else (1,))
        )
        axes.xaxis.set_major_formatter(FuncFormatter(lambda ratio, _: f"{ratio:g}×"))
        axes.xaxis.set_minor_locator(NullLocator())
        axes.set_xlabel(printable(f"speed-up over {rows[0].baseline} (log scale; right is faster)"))
        axes.set_yticks(range(len(labels)), labels)
        axes.set_ylim(len(labels) - 0.4, -0.6)
        axes.tick_params(length=0)
        axes.grid(alpha=0.12)
        axes.spines[:].set_visible(False)
        figure.legend(
            markers,
            [f" {printable(name)}" for name in backends],
            loc="outside upper right",
            ncols=4,
            frameon=False,
        )
        svg = io.StringIO()
        figure.savefig(
            svg, format="svg", transparent=True, metadata=dict.fromkeys(["Creator", "Date", "Format", "Type"])
        )
    return svg.getvalue()[svg.getvalue().index("<svg") :].replace(_INK, "currentColor")


def _label(row: Benchmark) -> str:
    return printable(f"{row.op} · {row.workload}")[:70]


def _range(row: Benchmark) -> tuple[float, float]:
    speedup = row.speedup or 1
    ratios = [speedup * (row.median_s or sample) / sample for sample in row.samples_s if sample > 0] or [
        speedup
    ]
    return min(ratios), max(ratios)
