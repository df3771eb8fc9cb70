"""The lines that `opconform judge` prints, as one page that ranks the candidates."""

import json
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from opconform.report.badges import Badge
from opconform.report.environment import new_environment
from opconform.report.scale import LogScale
from opconform.report.text import counted
from opconform.results.model import FAILING

Line = Mapping[str, Any]


@dataclass(frozen=True)
class Place:
    line: Line
    rank: int
    """One more than the number of candidates whose whole interval lies above its own."""


@dataclass(frozen=True)
class Ranking:
    """Candidates that passed the same checks and were timed on the same workloads, the fastest first."""

    places: list[Place]
    scale: LogScale


def candidates_page(op: str, lines: Sequence[Line], baseline: str | None) -> str:
    """The page stands alone. `baseline` is None if nothing was to be timed."""
    rankings = rankings_of(lines)
    others = [(line, _badge(line)) for line in lines if not _is_ranked(line)]
    others.sort(key=lambda pair: ("pass", "none", "fail").index(pair[1].kind))
    template = new_environment().get_template("candidates.html")
    return template.render(
        op=op,
        lines=lines,
        baseline=baseline,
        verdict=_verdict(lines),
        rankings=rankings,
        others=others,
        root="",
    )


def rankings_of(lines: Sequence[Line]) -> list[Ranking]:
    """A candidate is judged on what it claims, so one that claims less is not ranked with the others."""
    groups: dict[str, list[Line]] = defaultdict(list)
    for line in filter(_is_ranked, lines):
        workloads = [(one["op"], one["workload"]) for one in line["workloads"]]
        groups[json.dumps([line["passed"], workloads])].append(line)
    return [_ranking(group) for group in sorted(groups.values(), key=lambda group: -len(group[0]["passed"]))]


def _ranking(lines: list[Line]) -> Ranking:
    places = [
        Place(line, 1 + sum(_ends(other)[0] > _ends(line)[1] for other in lines))
        for line in sorted(lines, key=lambda line: -line["speedup"])
    ]
    return Ranking(places, LogScale.around([1, *(end for line in lines for end in _ends(line))]))


def _ends(line: Line) -> Sequence[float]:
    return line["interval"] or (line["speedup"], line["speedup"])


def _is_ranked(line: Line) -> bool:
    return line["verdict"] == "pass" and bool(line["speedup"])


def _badge(line: Line) -> Badge:
    verdict = line["verdict"]
    return Badge("pass" if verdict == "pass" else "fail" if verdict in FAILING else "none", verdict)


def _verdict(lines: Sequence[Line]) -> Badge:
    kinds = [_badge(line).kind for line in lines]
    kind = next((kind for kind in ("fail", "none") if kind in kinds), "pass")
    return Badge(kind, f"{kinds.count('pass'):,} of {counted(len(lines), 'candidate')} passed")
