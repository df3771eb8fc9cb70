"""Helper threads that live in machine code, so that handing them work never involves the interpreter.

Each thread has a run of neighbouring ranges, and steals from the others' when its own is done. So the threads
seldom fault on the same page, and one that starts late or is preempted holds nobody up.
"""

import threading
from array import array
from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from opconform_numba.arrays import Span
from opconform_numba.compiler.jit import loop
from opconform_numba.compiler.system import (
    address_of,
    atomic_add,
    atomic_get,
    atomic_set,
    call_c,
    call_frame,
    words_at,
)
from opconform_numba.compiler.tasks import Task

# The words of the board that the threads share. What changes often has two cache lines to itself.
_SPACING = 16
_THREADS, _FRAME, _EDGES, _RESULTS, _RANGES = range(5)
_ROUND, _UNFINISHED, _MUTEX, _CONDITION, _UNCLAIMED = range(_SPACING, 6 * _SPACING, _SPACING)

_POLLS = 512
"""A helper sleeps after this many, a fraction of a millisecond: enough to catch a kernel's next pass."""


def _end_of_run(board: Span, thread: int) -> int:
    return int(board[_RANGES] * (thread + 1) // board[_THREADS])


def _work(board: Span, own: int) -> None:
    for turn in range(board[_THREADS]):
        thread = (own + turn) % board[_THREADS]
        while True:
            left = atomic_add(board, _UNCLAIMED + thread * _SPACING, -1)
            if left <= 0:
                break
            # The job is read only under a claim, as it is then sure to be the current one.
            place, edges = _end_of_run(board, thread) - left, words_at(board[_EDGES])
            words_at(board[_RESULTS])[place] = call_frame(board[_FRAME], edges[place], edges[place + 1], 0)
            atomic_add(board, _UNFINISHED, -1)


@loop
def _prepare(start: int, stop: int, board: Span) -> None:
    call_c("pthread_mutex_init", (address_of(board, _MUTEX), 0))
    call_c("pthread_cond_init", (address_of(board, _CONDITION), 0))


@loop
def _help(own: int, stop: int, board: Span) -> None:
    mutex = address_of(board, _MUTEX)
    while board[_THREADS]:
        seen, polls = atomic_get(board, _ROUND), 0
        _work(board, own)
        while polls < _POLLS and atomic_get(board, _ROUND) == seen:
            call_c("sched_yield", ())
            polls += 1
        if polls == _POLLS:
            call_c("pthread_mutex_lock", (mutex,))
            while atomic_get(board, _ROUND) == seen:
                call_c("pthread_cond_wait", (address_of(board, _CONDITION), mutex))
            call_c("pthread_mutex_unlock", (mutex,))


def _start_round(board: Span) -> None:
    call_c("pthread_mutex_lock", (address_of(board, _MUTEX),))
    atomic_add(board, _ROUND, 1)
    call_c("pthread_mutex_unlock", (address_of(board, _MUTEX),))
    call_c("pthread_cond_broadcast", (address_of(board, _CONDITION),))


@loop
def _rouse(start: int, stop: int, board: Span) -> None:
    _start_round(board)


@loop
def _lead(job: int, count: int, board: Span) -> None:
    """At the address `job` are the edges, as many words for the results, and the frame."""
    board[_EDGES], board[_RESULTS], board[_FRAME] = job, job + 8 * (count + 1), job + 16 * (count + 1)
    board[_RANGES] = board[_UNFINISHED] = count
    for thread in range(board[_THREADS]):
        ranges = _end_of_run(board, thread) - _end_of_run(board, thread - 1)
        atomic_set(board, _UNCLAIMED + thread * _SPACING, ranges)
    _start_round(board)
    _work(board, 0)
    while atomic_get(board, _UNFINISHED):
        call_c("sched_yield", ())


class Pool:
    """The caller is one of the threads."""

    def __init__(self, threads: int) -> None:
        self._board, self._in_use = np.zeros(_UNCLAIMED + threads * _SPACING, np.int64), threading.Lock()
        self._board[_THREADS] = threads
        _prepare(0, 0, self._board)
        self._rouse, self._lead, helping = (one.task(self._board) for one in (_rouse, _lead, _help))
        for own in range(1, threads):
            threading.Thread(target=helping, args=(own, 0), name="opconform-numba", daemon=True).start()

    def rouse(self) -> None:
        """Work is about to come."""
        self._rouse(0, 0)

    def share(self, task: Task, edges: Sequence[int]) -> list[int]:
        if self._in_use.locked():
            return [task(start, stop) for start, stop in pairwise(edges)]
        count, job = len(edges) - 1, array("q", edges) * 2
        job.frombytes(task.frame)
        with self._in_use:
            self._lead(job.buffer_info()[0], count)
        return job[count + 1 : 2 * count + 1].tolist()
