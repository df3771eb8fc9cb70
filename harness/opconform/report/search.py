"""What the front page's search and filters know about each row. templates/report.js reads it."""

from collections.abc import Iterable, Mapping, Sequence

from markupsafe import Markup

from opconform.report.failures import FailureEntry, FailureList
from opconform.report.matrix import Matrix
from opconform.report.text import failure_title, printable
from opconform.report.workload_timings import WorkloadTimings
from opconform.results.model import OperatorEntry


class SearchIndex:
    """Each method gives the attributes of one element.

    `data-words` is what a search finds it by. `data-flags` lists the filters that pick it: each once plainly,
    and once with the number of each backend that it holds for. So a search for a backend narrows a filter.
    """

    def __init__(
        self,
        matrix: Matrix,
        failures: FailureList,
        operators: Mapping[str, OperatorEntry],
        numbers: Mapping[str, int],
    ) -> None:
        self._matrix, self._failures, self._operators, self._numbers = matrix, failures, operators, numbers

    def operator(self, op: str) -> Markup:
        matrix, words = self._matrix, self._names(op)
        for backend in matrix.backends:
            rows, failures = matrix.workloads(op, backend), self._failures.of_backend(op, backend)
            words += [backend] * bool(rows or matrix.units(op, backend))
            words += [word for row in rows for word in (row.workload, *row.tags)]
            words += [failure_title(entry.failure) for entry in failures]
        return self._attributes(op, words, matrix.flags[op])

    def failure(self, entry: FailureEntry) -> Markup:
        failure, workload = entry.failure, entry.workload
        words = [
            *self._names(failure.op),
            failure_title(failure),
            *failure.dtypes,
            *(r.op for r in entry.rows),
        ]
        shared = [
            flag for flag in self._flags(failure.op, failure.backend) if flag in ("differ", "unchecked")
        ]
        return self._attributes(
            failure.op, words + (workload.tags if workload else []), {failure.backend: ["failing", *shared]}
        )

    def workloads(self, found: Sequence[WorkloadTimings]) -> Markup:
        """For one workload, or for all the points of a sweep."""
        words: list[str] = []
        flags: dict[str, list[str]] = {}
        for timings in found:
            row = timings.workload
            words += [*self._names(row.op), "workload", row.workload, row.dtype, *row.storage, *row.tags]
            for backend in (name for name, one in timings.rows.items() if one.status != "unsupported"):
                words.append(backend)
                own = flags.setdefault(backend, [f for f in self._flags(row.op, backend) if f != "failing"])
                own += ["failing"] * (timings.rows[backend] in timings.failing)
        return self._attributes(found[0].workload.op, words, flags)

    def change(self, op: str, backend: str, workload: str = "") -> Markup:
        return self._attributes(
            op, [*self._names(op), backend, workload], {backend: self._flags(op, backend)}
        )

    def declaration(self, flag: str, backend: str, ops: Sequence[str]) -> Markup:
        """For a known failure or a convention."""
        ops = self._matrix.operators if "*" in ops else ops
        return self._attributes(
            "", [backend, *(name for op in ops for name in self._names(op))], {backend: [flag]}
        )

    def _flags(self, op: str, backend: str) -> list[str]:
        return self._matrix.flags.get(op, {}).get(backend, [])

    def _names(self, op: str) -> list[str]:
        entry = self._operators.get(op)
        return [op, *(entry.manual.aliases if entry and entry.manual else ()), *(entry.tags if entry else ())]

    def _attributes(self, op: str, words: Iterable[str], flags: Mapping[str, Iterable[str]]) -> Markup:
        text = " ".join(dict.fromkeys(printable(" ".join(words)).split()))
        pairs = [(flag, self._numbers[backend]) for backend in flags for flag in flags[backend]]
        plain = [flag for flag, _ in pairs if flag != "unchecked" or flag in self._matrix.row_flags(op)]
        listed = " ".join(dict.fromkeys([*plain, *(f"{flag}:{number}" for flag, number in pairs)]))
        return Markup('data-words="%s" data-flags="%s"') % (text, listed)
