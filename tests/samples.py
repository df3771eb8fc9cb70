"""Results made by hand, for the tests of what is written from them."""

from opconform.results.model import (
    BackendEntry,
    Benchmark,
    Ceiling,
    Check,
    ConventionEntry,
    Coverage,
    Failure,
    Grid,
    KnownFailureEntry,
    Machine,
    OperatorEntry,
    Results,
    Run,
    SweepPoint,
)

HOSTILE = (
    '<script>document.title="run"</script><img src=x onerror=alert(1)>"\' onclick=x '
    "``` | [a](//x.invalid) @all ]]> {{ 1 }} \x1b[2J\x00\uffff ../..\n# heading"
)


def check(**fields):
    usual = {"backend": "mine", "op": "take", "storage": ["dense"], "dtype": "float32", "rule": 1}
    return Check(**{**usual, "status": "pass", "served": "native", "cases": 9, **fields})


def failure(**fields):
    usual = {"id": "1", "backend": "mine", "op": "take", "storage": ["dense"], "dtypes": ["float32"]}
    return Failure(**{**usual, "status": "fail", "kind": "value", "message": "out[0] is 9.0", **fields})


def timing(backend, seconds, **fields):
    """On a workload that takes the baseline 0.1 s."""
    usual = {"op": "take", "workload": "rows", "storage": ["dense"], "dtype": "float32", "host": "a"}
    usual |= {"baseline": "reference", "speedup": 0.1 / seconds, "bytes": 10**7, "flops": 10**6}
    samples = [seconds * (1 + step / 1000) for step in range(-6, 6)]
    return Benchmark(backend=backend, median_s=seconds, **{**usual, "samples_s": samples, **fields})


def run(day, command="check", cpu="one", host="a", **fields):
    machine = Machine(host=host, cpu=cpu)
    return Run(command=command, started=f"2030-01-{day:02}", machine=machine, **{"seed": day, **fields})


def timed_together(seconds, **fields):
    """The rows of one workload in one run, from each backend's time. The first backend is the baseline."""
    baseline = next(iter(seconds))
    return [
        timing(name, own, baseline=baseline, speedup=seconds[baseline] / own, **fields)
        for name, own in seconds.items()
    ]


def hostile_results(text=HOSTILE):
    """Users' text in every field that shows."""
    where = {"backend": text, "op": text, "storage": [text]}
    grid = Grid(name=text, dtype=text, shape=[1], notes=[text], rows=[[]], columns=[0], cells=[[text]])
    coverage = Coverage(classes={text: 1}, requests={text: 1}, attributes={text: [text]})
    point = SweepPoint(name=text, over="size", value=5, pattern=text, form="sparse")
    timed = {"op": text, "workload": text, "inputs": text, "device": text, "host": text, "tags": [text]}
    told = dict.fromkeys(["message", "request", "replay", "snippet"], text)
    return Results(
        complete=False,
        runs=[run(1, cpu=text, stopped=text, profile=text, selection={text: [text]})],
        backends=[BackendEntry(name=text, versions={text: text}, conventions=[ConventionEntry(reason=text)])],
        operators=[OperatorEntry(name=text, summary=text, description=text, signature=text, tags=[text])],
        checks=[
            check(**where, dtype=text, status="fail", failure=text, reason=text, coverage=coverage),
            check(),
        ],
        failures=[failure(id=text, **where, **told, tensors=[("x", text)], grids=[grid], clues=[text])],
        known_failures=[
            KnownFailureEntry(backend=text, op=text, reason=text, place=text, still_fails=True, snippet=text)
        ],
        benchmarks=[
            timing("reference", 0.1, **timed),
            timing(text, 0.05, **timed),
            timing(text, 1, **timed | {"workload": "w"}, status="fail", reason=text, replay=text),
            timing(text, 0.05, **timed | {"workload": "swept"}, sweep=point),
        ],
        ceilings=[Ceiling(host=text, device=text, bytes_per_s=1e10, flops_per_s=1e11)],
    )
