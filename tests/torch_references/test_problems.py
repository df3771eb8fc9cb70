"""`opconform judge` on problem files in KernelBench's form."""
# ruff: noqa: E402

import json
import textwrap

import pytest

torch = pytest.importorskip("torch")

from opconform import CandidateJudge
from opconform.candidates.for_problem import ProblemJudge
from opconform.check.diagnosis import Diagnoser, Diagnosis
from opconform.errors import InputError
from opconform.problems.problem import Problem
from opconform.problems.sizing import footprint, lowered
from opconform.testing.forking import ForkedWorker
from opconform.worker.conditions import CHECKING
from opconform.worker.process import Worker

pytestmark = pytest.mark.slow

PROBLEM = """
import torch
import torch.nn.functional as F
from torch import nn

class Model(nn.Module):
    def __init__(self, width, slope):
        super().__init__()
        self.slope = slope
        self.linear = nn.Linear(width, width + 2)
        self.gain = nn.Parameter(torch.ones(1, width + 2))

    def forward(self, x):
        return {formula}

rows, width = {sizes}
slope = 0.25

def get_inputs():
    return [torch.rand(rows, width)]

def get_init_inputs():
    return [width, slope]
"""
FORMULA = "F.leaky_relu(self.linear(x), self.slope) * self.gain"
REARRANGED = """
class ModelNew(nn.Module):
    def __init__(self, width, slope):
        super().__init__()
        linear = nn.Linear(width, width + 2)
        self.columns, self.shift = nn.Parameter(linear.weight.T.contiguous()), linear.bias.detach().clone()
        self.factor = nn.Parameter(torch.ones(width + 2))

    def forward(self, x):
        y = x @ self.columns + self.shift
        return torch.where(y > 0, y, y * slope) * self.factor
"""


def subclass(body):
    return f"class ModelNew(Model):\n    def forward(self, x):\n        {body}\n"


@pytest.fixture
def write(tmp_path):
    def written(name, text):
        (tmp_path / name).write_text(textwrap.dedent(text))
        return tmp_path / name

    return written


@pytest.fixture
def judge_for(write, monkeypatch):
    """Its workers are forks, which need not import torch, and its failures are not shrunk."""
    monkeypatch.setattr(
        ProblemJudge, "worker", lambda self, source: ForkedWorker(source, self.limits, CHECKING)
    )
    monkeypatch.setattr(Worker, "warm_up", lambda self: None)
    monkeypatch.setattr(Diagnoser, "diagnose", lambda self, _: Diagnosis(self._original, self._verdict, []))

    def judge(formula=FORMULA, sizes="6, 8", **options):
        problem = write("problem.py", PROBLEM.format(formula=formula, sizes=sizes))
        return CandidateJudge(problem, **{"baseline": None, "profile": "quick"} | options)

    return judge


def test_the_command_judges_and_times_at_lowered_sizes(project, write):
    write("problem.py", PROBLEM.format(formula=FORMULA, sizes="2**20 + 1, 1 << 16") + "print(rows)")
    # The candidate repeats the problem's sizes, and relies on them.
    write("mine.py", "width = 65536\n" + subclass("return super().forward(x.reshape(-1, width))"))
    refused = project.run("judge", "problem.py", "mine.py")
    assert (refused.status, refused.out) == (2, "") and "--max-elements" in refused.err
    outcome = project.run(
        "judge", "problem.py", ".", "--max-elements", 3000, "--profile", "quick", "--html", "a.html"
    )
    (line,) = map(json.loads, outcome.out.splitlines())
    assert (outcome.status, line["verdict"], line["calls_reference"]) == (0, "pass", True)
    assert (line["sizes"], line["shapes"]) == ({"rows": 33, "width": 32}, {"x": [33, 32]})
    assert line["lowered_from"] == {"rows": 2**20 + 1, "width": 65536}
    assert line["interval"][0] <= line["speedup"] <= line["interval"][1]
    assert "width 32" in (project.directory / "a.html").read_text()


def test_each_candidate_gets_its_verdict(judge_for, write):
    linear = "F.leaky_relu(self.linear({}), self.slope)"
    candidates = {
        REARRANGED: ("pass", "", ["linear", "mul"]),
        "def fused(x, gain, w, b, slope):\n    return F.leaky_relu(F.linear(x, w, b), slope) * gain": (
            "pass",
            "",
            ["linear", "leaky_relu", "mul"],
        ),
        # These two agree with the model on what `get_inputs` and the constructor give.
        subclass(f"return {linear.format('x.abs()')} * self.gain"): ("fail", "expected", None),
        subclass(f"return {linear.format('x')}"): ("fail", "parameters that the constructor made", None),
        subclass("import os; os.abort()"): ("crash", "SIGABRT", None),
        "def fused(x, a, b, c, d): ...": ("fail", "nothing for the argument 'd'", None),
        "def one(x): ...\ndef two(x): ...": ("fail", "FILE.py:one", None),
        subclass("assert x.is_cuda, 'x must be on CUDA'"): ("unavailable", "needs a GPU", None),
        "raise OSError('CUDA_HOME environment variable is not set')": ("unavailable", "needs a GPU", None),
    }
    with judge_for(device="cpu") as judge:
        for at, (text, (verdict, words, left)) in enumerate(candidates.items()):
            if verdict == "unavailable" and torch.cuda.is_available():
                continue
            line = judge.judge(write(f"candidate{at}.py", text))
            assert (line["verdict"], words in line["message"]) == (verdict, True), line["message"]
            assert left in (None, line["left_to_torch"])
        assert judge.judge(f"{write('two.py', 'def one(x): return x')}:one")["stage"] == "check"


def test_a_wrong_gradient_fails_only_if_the_backward_pass_is_asked_for(judge_for, write):
    with judge_for() as forward, judge_for(directions=["backward"]) as both:
        assert forward.judge(write("copy.py", "ModelNew = Model"))["passed"][-1]["op"] == "Model"
        assert (
            both.judge(
                write("rearranged.py", REARRANGED.replace("linear.bias.detach().clone()", "linear.bias"))
            )["verdict"]
            == "pass"
        )
        assert (
            "x_grad"
            in both.judge(write("detached.py", subclass("return super().forward(x.detach())")))["message"]
        )


@pytest.mark.parametrize(
    ("formula", "words"),
    [("F.dropout(self.linear(x))", "is random"), ("(y := self.linear(x)) - y", "is constant")],
)
def test_a_reference_that_shows_nothing_gives_no_pass(judge_for, write, formula, words):
    with judge_for(formula) as judge:
        line = judge.judge(write("copy.py", "ModelNew = Model"))
    assert (line["verdict"], line["stage"], line["passed"]) == ("unsupported", "reference", [])
    assert words in line["message"]


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"formula": "1 +"}, "problem.py: the problem does not run: SyntaxError"),
        ({"formula": "x @ x"}, "the reference failed"),
        ({"scale": 2}, "scale does not apply"),
        ({"max_elements": 5}, "gets no further than"),
        ({"dtypes": ["float16", "float32"]}, "one dtype"),
    ],
)
def test_a_bad_problem_is_refused_with_the_cause(judge_for, options, words):
    with pytest.raises(InputError, match=words):
        judge_for(**options)


def test_lowering_keeps_tied_sizes_and_the_size_of_a_group(write):
    text = """
        import torch
        class Model(torch.nn.Module):
            def forward(self, x, bias):
                return torch.nn.functional.group_norm(x + bias, groups).amax(axis)
        rows = 64
        features: int = 4096
        bias_shape = (4096,)
        groups, axis = 256, 1
        def get_inputs():
            return torch.rand(rows, features), torch.rand(bias_shape)
    """
    path = write("problem.py", text)
    path.write_bytes(b"\xef\xbb\xbf" + path.read_bytes().replace(b"\n", b"\r\n"))
    small = lowered(Problem(path, {}, 0, "cpu"), 10_000)
    assert small.changes == {"features": (4096, 128), "bias_shape[0]": (4096, 128), "groups": (256, 8)}
    assert footprint(small).largest == 65 * 128


def test_a_problem_that_reads_values_to_make_its_tensors_is_judged_as_it_is(judge_for, write):
    sizes = "int(torch.tensor(6).sum()), 8"
    with judge_for(sizes=sizes, max_elements=1000) as judge:
        assert judge.judge(write("copy.py", "ModelNew = Model"))["verdict"] == "pass"
    with pytest.raises(InputError, match="cannot be lowered"):
        judge_for(sizes=sizes, max_elements=100)


def test_the_caller_may_allow_more_error_and_the_line_says_so(judge_for, write):
    rough = write("rough.py", subclass("return super().forward(x) * 1.0001"))
    with judge_for() as strict, judge_for(rtol=1e-3) as lenient:
        lines = strict.judge(rough), lenient.judge(rough)
    assert [(line["verdict"], line["rtol"]) for line in lines] == [("fail", 0), ("pass", 1e-3)]
