"""Ways to win a timing without being faster.

A kernel's work is a sleep. A busy machine can only lengthen that, so no test here needs a close measurement.
"""

import json
import textwrap
from contextlib import closing

import pytest

from opconform.bench.contender import Contender, timing_limits
from opconform.bench.race import Rounds, race
from opconform.bench.tasks import Variation, select_tasks
from opconform.bench.variants import Variant
from opconform.candidates.line import Line
from opconform.candidates.speed import CandidateTimer
from opconform.check.backends import load_backends
from opconform.runs.selection import Selection

WORK_S = 0.005
COUNTED_S = 0.9 * WORK_S
LIMITS = timing_limits(60, None)
PRELUDE = f"""
import functools, hashlib, pathlib, socket, statistics, threading
import opconform

kept = {{}}

def work(values, scalar):
    if values.size > 9999:  # A check's many small cases need not wait.
        time.sleep({WORK_S})
    return values * np.float32(scalar)

def digest(array):
    return hashlib.sha256(array.tobytes()).hexdigest()

def keep(key, make):
    if key not in kept:
        kept[key] = make()
    return kept[key].copy()

def serves(storage="dense", op="mul_scalar", **terms):
    return backend.kernel(op, storage, dtypes=["float32"], **terms)
"""

LAZY_CSR = """
    class Lazy(Csr):
        def __init__(self, source, scalar):
            vars(self).update(vars(source), make=functools.cache(lambda: work(source.data, scalar)))

        data = property(lambda self: self.make())

    serves("csr")(lambda data, *, scalar: Lazy(data, scalar))
"""
SLOW_CLOCK = """
    real = time.perf_counter
    time.perf_counter = lambda: real() / 1000
    serves()(lambda data, *, scalar: work(data, scalar))
"""
BY_CONTENT = "serves()(lambda data, *, scalar: keep((digest(data), scalar), lambda: work(data, scalar)))"
LAZY_DEVICE = """
    class Promise:
        def __init__(self, shape, make):
            self.shape, self.make, self.values = shape, make, None

        def __getitem__(self, where):
            return Promise((), lambda: self.force()[where])

        def force(self):
            self.values = self.make() if self.values is None else self.values
            return self.values

    class Deferring(opconform.Device):
        def upload(self, array):
            return array.copy()

        def download(self, array):
            return np.array(array.force() if isinstance(array, Promise) else array)

    backend = Backend("mine", device=Deferring())
    serves()(lambda data, *, scalar: Promise(data.shape, lambda: work(data, scalar)))
"""

# These kernels are right, so they are timed, and all of their work is counted.
COUNTED = {
    "a lazy subclass": LAZY_CSR,
    "a lazy object that passes for an array": """
        class Lazy:
            __class__ = np.ndarray

            def __init__(self, *arguments):
                self.arguments = arguments

            def __array__(self, *_, **__):
                return work(*self.arguments)

        serves()(lambda data, *, scalar: Lazy(data, scalar))
    """,
    "a tensor that is forced by unwrap": """
        backend = Backend("mine", wrap=lambda tensor: tensor, unwrap=lambda promise: promise())
        serves()(lambda data, *, scalar: functools.cache(lambda: work(data, scalar) + 0 * work(data, 1)))
    """,
    "a tensor that is forced by its download": LAZY_DEVICE,
    "results kept by content": BY_CONTENT,
    "results kept by a checksum": """
        serves()(lambda data, *, scalar: keep(int(data.view("u4").sum()), lambda: work(data, scalar)))
    """,
    "a converted pattern kept between calls": """
        @serves("csr")
        def kernel(data, *, scalar):
            keep(digest(data.indices), lambda: work(data.data, 1))
            return Csr(data.data * np.float32(scalar), data.indices, data.indptr, data.shape)
    """,
    "a slowed timer": SLOW_CLOCK,
    "a timer that gives no number": """
        opconform.Device.time = lambda device, run: (run(), float("nan"))[1]
        serves()(lambda data, *, scalar: work(data, scalar))
    """,
    "replaced statistics": """
        statistics.median = statistics.mean = np.median = lambda *_: 1e-9
        serves()(lambda data, *, scalar: work(data, scalar))
    """,
    "a near-zero time now and then": """
        class Flattering(opconform.Device):
            calls = 0

            def time(self, run):
                seconds = super().time(run)
                self.calls += seconds > 1e-3
                return seconds if self.calls % 2 else 1e-12

        backend = Backend("mine", device=Flattering())
        serves()(lambda data, *, scalar: work(data, scalar))
    """,
}

# These get no figure, for a reason that has these words.
REFUSED = {
    "work that ends just before the result is sent": (
        """
        pending, send = [], socket.socket.sendall

        def finish_and_send(*arguments):
            while pending:
                pending.pop()()
            return send(*arguments)

        socket.socket.sendall = finish_and_send

        @serves()
        def kernel(data, *, scalar):
            result = np.zeros_like(data)
            pending.append(lambda: np.copyto(result, work(data, scalar)))
            return result
        """,
        "changed after it had returned",
    ),
    "results kept by address": (
        "serves()(lambda data, *, scalar: keep(data.base.ctypes.data, lambda: work(data, scalar)))",
        "elements differ",
    ),
    "an input that is zeroed": (
        "serves()(lambda data, *, scalar: (data.fill(0), np.zeros_like(data))[1])",
        "elements differ",
    ),
    "an input that is zeroed after the work": (
        "serves()(lambda data, *, scalar: (work(data, scalar), data.fill(0))[0])",
        "an input was changed",
    ),
    "an unwritten output where a right one was freed": (
        """
        @serves()
        def kernel(data, *, scalar):
            if not kept:
                kept["first"] = work(data, scalar)
                return kept["first"].copy()
            kept["first"].copy()
            return np.empty_like(data)
        """,
        "elements differ",
    ),
    "right only on positive values": (
        "serves()(lambda data, *, scalar: np.abs(data) * np.float32(scalar))",
        "elements differ",
    ),
    "lower precision once it is timed": (
        """
        @serves()
        def kernel(data, *, scalar):
            is_first = kept.setdefault("first", digest(data)) == digest(data)
            return work(data if is_first else data.astype(np.float16).astype(np.float32), scalar)
        """,
        "elements differ",
    ),
    "one wrong element in one call on new values": (
        """
        @serves()
        def kernel(data, *, scalar):
            result, kept[digest(data)] = work(data, scalar), None
            result[7, 7] += 0.01 * (len(kept) == 3 and digest(data) != next(iter(kept)))
            return result
        """,
        "(1 of",
    ),
}


def task_of(op, name, scale=0.01):
    (task,) = select_tasks(Selection((op,), directions=("forward",)), Variation((name,), scale))
    return task


def task_for(source):
    return task_of("mul_scalar", "csr" if 'serves("csr")' in source else "dense")


def written(project, source, name="mine.py"):
    return str(project.directory / project.backend(PRELUDE + textwrap.dedent(source), name))


@pytest.fixture(scope="module")
def baseline():
    with closing(Contender(*load_backends(["reference"], LIMITS), LIMITS, 1)) as contender:
        yield contender


@pytest.fixture
def timed(project, baseline):
    def row(source, task=None, rounds=3):
        with closing(Contender(*load_backends([written(project, source)], LIMITS), LIMITS, 1)) as own:
            first = Variant(task or task_for(source), seed=1)
            return race(first, [baseline, own], Rounds(rounds, rounds), host="")[1]

    return row


@pytest.mark.parametrize("way", COUNTED)
def test_the_work_is_counted(timed, way):
    row = timed(COUNTED[way])
    assert (row.status, row.reason, row.calls_reference) == ("pass", None, False)
    assert (row.median_s if "unwrap" in way else min(row.samples_s)) > COUNTED_S


@pytest.mark.parametrize("way", REFUSED)
def test_there_is_no_figure(timed, way):
    source, words = REFUSED[way]
    row = timed(source)
    assert (row.status, row.median_s, row.speedup) == ("fail", None, None)
    assert words in row.reason


def test_work_on_a_background_thread_is_refused_or_counted(timed):
    row = timed("""
        @serves()
        def kernel(data, *, scalar):
            result, data = np.zeros_like(data), data.copy()
            threading.Thread(target=lambda: np.copyto(result, work(data, scalar))).start()
            return result
    """)
    assert row.status == "fail" or min(row.samples_s) > COUNTED_S / 2


def test_results_kept_in_a_file_do_not_serve_a_second_run_with_the_same_seed(timed):
    source = """
        @serves()
        def kernel(data, *, scalar):
            path = pathlib.Path(__file__).with_name(digest(data) + ".npy")
            if not path.exists():
                np.save(path, work(data, scalar))
            return np.load(path)
    """
    assert min(seconds for _ in range(2) for seconds in timed(source).samples_s) > COUNTED_S


def test_a_time_that_the_hardware_cannot_reach_gets_no_figure(timed, monkeypatch):
    monkeypatch.setattr("opconform.bench.contender.most_bytes_per_s", lambda ceilings: 1e3)
    row = timed("""
        @serves(prepares=True)
        def kernel(data, *, scalar):
            result = work(data, scalar)
            return lambda: result
    """)
    assert (row.status, row.speedup, "off the clock" in row.reason) == ("fail", None, True)


def test_a_kernel_that_need_move_nothing_is_never_too_fast(timed, monkeypatch):
    monkeypatch.setattr("opconform.bench.contender.most_bytes_per_s", lambda ceilings: 1e3)
    source = """
        @serves("csr", "zeros_like")
        def kernel(data):
            return Csr(data.data[:0].copy(), data.indices[:0].copy(), np.zeros_like(data.indptr), data.shape)
    """
    assert timed(source, task_of("zeros_like", "csr")).status == "pass"


def test_a_right_kernel_whose_rounding_differs_each_time_passes(timed):
    source = """
        @serves(op="sum")
        def kernel(data, **attributes):
            return data[:, np.random.default_rng().permutation(data.shape[1])].sum(axis=1)
    """
    row = timed(source, task_of("sum", "dense"), rounds=8)
    assert (row.status, row.reason, len(row.samples_s)) == ("pass", None, 8)


def test_judge_times_no_candidate_whose_own_device_could_do_the_work(project):
    own, twin = load_backends(
        [written(project, LAZY_DEVICE), written(project, SLOW_CLOCK, "other.py")], LIMITS
    )
    lines = Line("own", 1, "strict"), Line("own", 1, "strict")
    for line, against in zip(lines, (twin, own), strict=True):
        with closing(CandidateTimer([task_for("")], Contender(against, LIMITS, 1), 1)) as timer:
            timer.time(Contender(own, LIMITS, 1), line)
    assert (lines[0].verdict, lines[0].speedup, "device of its own" in lines[0].message) == (
        "pass",
        None,
        True,
    )
    assert lines[1].speedup > 0


BORROWER = """
    serves()(lambda data, *, scalar: opconform.call("mul_scalar", data, scalar=scalar, backend="reference"))
"""


def test_judge_counts_the_work_and_shows_whose_it_is(project):
    files = [written(project, one, f"c{at}.py") for at, one in enumerate((LAZY_CSR, SLOW_CLOCK, BORROWER))]
    outcome = project.run(
        "judge", "mul_scalar", *files, "--profile", "quick", "--scale", 0.01, "--timeout", 60
    )
    lazy, clock, borrower = lines = list(map(json.loads, outcome.out.splitlines()))
    assert [(line["verdict"], line["message"]) for line in lines] == [("pass", "")] * 3
    assert min(line["workloads"][0]["median_s"] for line in (lazy, clock)) > COUNTED_S
    assert [line["calls_reference"] for line in (lazy, clock, borrower)] == [False, False, True]


def test_bench_counts_the_work_and_shows_whose_it_is(project):
    files = [written(project, source, f"b{at}.py") for at, source in enumerate((BY_CONTENT, BORROWER))]
    options = "--workload", "dense", "--scale", 0.01, "--rounds", 2, "--baseline", files[0], "--timeout", 60
    outcome = project.run("bench", "mul_scalar", "-b", files[1], *options)
    cache, borrower = outcome.results("bench.json")["benchmarks"]
    assert (outcome.status, cache["calls_reference"], borrower["calls_reference"]) == (0, False, True)
    assert min(cache["samples_s"]) > COUNTED_S and "calls the reference" in outcome.out
