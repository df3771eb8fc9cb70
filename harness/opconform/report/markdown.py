"""Results as a short Markdown summary, for a CI job's page or a pull request's comment."""

import re
from collections.abc import Iterable, Iterator, Sequence

from opconform.report.badges import VERDICT_KINDS
from opconform.report.failures import FailureList
from opconform.report.history import CHANGE_WORDS, NO_CHANGES, STEADY, Changes
from opconform.report.matrix import Matrix
from opconform.report.speed import TimingGroup, timing_groups
from opconform.report.summary import backend_summaries, gaps, never_checked, verdict
from opconform.report.text import counted, failure_lines, failure_title, printable, run_dates, times
from opconform.results.model import Results

# These keep the whole well under the 65,536 characters of a comment on GitHub.
_MOST_FAILURES = 10
_MOST_ROWS = 20
_LONGEST_BLOCK = 2000
_LONGEST_SPAN = 120


def markdown_summary(results: Results, changes: Changes = NO_CHANGES, strict: bool = False) -> str:
    outcome, matrix = verdict(results, strict), Matrix(results)
    blocks = [
        f"## {outcome.sign} opconform: {_plain(outcome.label)}",
        *(_plain(gap) for gap in gaps(results)[:_MOST_ROWS]),
        never_checked(matrix),
        _only_timed(matrix),
        _conformance(results, matrix),
        *_failures(results),
        *_changes(changes),
        *(block for group in timing_groups(results)[:4] for block in _speed(group)),
    ]
    return "\n\n".join(filter(None, blocks)) + "\n"


def _only_timed(matrix: Matrix) -> str:
    found = [f"{_code(name)} on {counted(count, 'operator')}" for name, count in matrix.only_timed().items()]
    return f"Timed without a check: {', '.join(found[:_MOST_ROWS])}." if found else ""


def _conformance(results: Results, matrix: Matrix) -> str:
    checked = [one for one in backend_summaries(results, matrix) if one.checks]
    kinds = [kind for kind in VERDICT_KINDS if any(kind in one.checks for one in checked)]
    return _table(
        ["Backend", *(f"{VERDICT_KINDS[kind].sign} {VERDICT_KINDS[kind].word}" for kind in kinds), "Cases"],
        [
            [_code(one.entry.name), *(f"{one.checks.get(kind, 0):,}" for kind in kinds), f"{one.cases:,}"]
            for one in checked
        ],
    )


def _failures(results: Results) -> Iterator[str]:
    failures = [entry.failure for entry in FailureList(results).entries]
    if failures:
        yield "### Failures"
    for failure in failures[:_MOST_FAILURES]:
        yield f"**{failure.status}** {_code(failure_title(failure))}"
        yield _fenced(failure_lines(failure))
    if len(failures) > _MOST_FAILURES:
        yield f"The report has {len(failures) - _MOST_FAILURES:,} more."


def _changes(changes: Changes) -> Iterator[str]:
    if changes:
        yield "### Changes between runs"
    yield _table(
        ["Backend", "Operator", "Change", "Checks"],
        [
            [
                _code(one.backend),
                _code(one.op),
                f"{CHANGE_WORDS[one.kind]}: {one.before} → {one.after}",
                str(count),
            ]
            for one, count in changes.statuses.items()
        ],
        numbers_from=3,
    )
    moved = [change for change in changes.timings if change.verdict != STEADY]
    yield _table(
        ["Backend", "Workload", "Change", "Speed-up"],
        [
            [
                _code(row.backend),
                _code(f"{row.op} · {row.workload}"),
                one.verdict,
                times(one.speedup.estimate),
            ]
            for one in moved
            for row in one.rows[-1:]
        ],
        numbers_from=3,
    )
    if steady := len(changes.timings) - len(moved):
        yield f"No clear change in {counted(steady, 'timing')}."


def _speed(group: TimingGroup) -> Iterator[str]:
    if group.scores:
        when = f", {_plain(run_dates(group.runs))}" if group.runs else ""
        yield "### Speed" + (f" on host {_code(group.host)}" if group.host else "") + when
        yield _table(
            [
                "Backend",
                "Fastest on",
                "Over the best other",
                f"Over {_code(group.baseline or 'the baseline')}",
            ],
            [
                [
                    _code(score.backend),
                    f"{score.wins} of {score.entered}",
                    times(score.over_best_other) if score.over_best_other else "",
                    times(score.over_baseline) if score.over_baseline else "",
                ]
                for score in group.scores
            ],
        )


def _table(headings: Sequence[str], rows: Sequence[Sequence[str]], numbers_from: int = 1) -> str:
    if not rows:
        return ""
    rule = ["---:" if at >= numbers_from else "---" for at in range(len(headings))]
    lines = [
        "| " + " | ".join(cell.replace("|", "\\|") for cell in row) + " |"
        for row in [headings, rule, *rows[:_MOST_ROWS]]
    ]
    more = f"\n\nThe report has {len(rows) - _MOST_ROWS:,} more." * (len(rows) > _MOST_ROWS)
    return "\n".join(lines) + more


def _cut(text: str, most: int) -> str:
    return text if len(text) <= most else text[: most - 1] + "…"


def _ticks(text: str, least: int) -> str:
    """A fence of backticks that is longer than any run of them in the text."""
    return "`" * max([least, *(len(run) + 1 for run in re.findall("`+", text))])


def _code(text: str) -> str:
    """In a code span nothing is markup, a link or a mention."""
    line = _cut(" ".join(printable(text).split()), _LONGEST_SPAN) or " "
    pad = " " * ("`" in line or line.endswith("\\"))
    return f"{_ticks(line, 1)}{pad}{line}{pad}{_ticks(line, 1)}"


def _plain(sentence: str) -> str:
    """For a sentence that holds users' words. Any word that could be markup is set as code."""
    words = _cut(printable(sentence), 3 * _LONGEST_SPAN).split()
    is_plain = re.compile(r"\(?[^\W_]+([,-][^\W_]+)*[,.:;)]*").fullmatch
    return " ".join(word if is_plain(word) else _code(word) for word in words)


def _fenced(lines: Iterable[str]) -> str:
    text = _cut("\n".join(_cut(printable(line), _LONGEST_BLOCK // 4) for line in lines), _LONGEST_BLOCK)
    return f"{_ticks(text, 3)}text\n{text}\n{_ticks(text, 3)}"
