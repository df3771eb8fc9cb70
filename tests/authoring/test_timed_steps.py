"""What the plug-in's `time` hands to pytest-benchmark."""

import pytest

from opconform.check.backends import load_backends
from opconform.spec.catalog import catalog
from opconform.spec.schema import Workload
from opconform.testing.suite import WorkloadTest
from opconform.worker.process import Limits
from opconform.workloads.task import Task

LOGGING = """
    from opconform import Device

    def logged(step, value=None):
        with open("steps", "a") as log:
            print(step, file=log)
        return value

    class Card(Device):
        def upload(self, array):
            return logged("upload", array.copy())

        def download(self, array):
            return logged("download", array.copy())

        def synchronize(self):
            logged("synchronize")

    backend = Backend(
        "mine", device=Card(), wrap=lambda x: logged("wrap", x), unwrap=lambda x: logged("unwrap", x)
    )
    backend.kernel("abs", "dense")(lambda data: logged("kernel", abs(data)))

    @backend.kernel("negative", "dense", prepares=True)
    def negative(data):
        once = logged("prepare", [data])
        return lambda: logged("kernel", -once.pop())
"""


class Recorder:
    """Stands in for the `benchmark` fixture, and keeps the steps of each timed call."""

    group = None

    def __init__(self, log):
        self.log, self.timed = log, []

    def __call__(self, function, *arguments):
        return self.pedantic(function, lambda: (arguments, {}), rounds=3)

    def pedantic(self, function, setup, rounds):
        for _ in range(rounds):
            arguments, options = setup()
            self.log.write_text("")
            result = function(*arguments, **options)
            self.timed.append(tuple(self.log.read_text().split()))
        return result


def timed_steps(project, given, op):
    (backend,) = load_backends([given], Limits())
    task = Task(catalog().operator(op), "small", Workload(inputs={"data": {"shape": [8]}}))
    recorder = Recorder(project.directory / "steps")
    WorkloadTest("test", backend, task, seed=0).time(recorder)
    return set(recorder.timed)


@pytest.mark.parametrize("op", ["abs", "negative"])
def test_only_the_kernel_and_the_wait_for_its_device_are_timed(project, monkeypatch, op):
    monkeypatch.chdir(project.directory)
    given = str(project.directory / project.backend(LOGGING))
    assert timed_steps(project, given, op) == {("kernel", "synchronize")}


def test_the_pipe_to_another_process_is_not_timed_as_a_kernel(project, monkeypatch):
    monkeypatch.chdir(project.directory)
    (project.directory / "pyproject.toml").write_text(
        f"[tool.opconform.backend.elsewhere]\nsource = '{project.backend(LOGGING)}'\nenv = {{APART = 1}}"
    )
    with pytest.raises(pytest.skip.Exception, match="opconform bench"):
        timed_steps(project, "elsewhere", "abs")
