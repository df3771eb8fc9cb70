"""Users' shapes and data."""

import gzip
import io

import numpy as np
import pytest
import scipy.sparse
from hypothesis import given
from hypothesis import strategies as st

from opconform.bench.tasks import Variation, select_tasks
from opconform.errors import InputError
from opconform.runs.selection import Selection
from opconform.spec.catalog import catalog
from opconform.workloads.choosing import UserWorkloads
from opconform.workloads.cost import require_room
from opconform.workloads.data_file import read_data
from opconform.workloads.patterns import draw_cells
from opconform.workloads.tensors import variant

GENERAL = "%%MatrixMarket matrix coordinate real general\n% by Zoë\n2 3 3\n2 3 -1.5e1\n1 2 0\n1 1 2\n"


def saved(save, *arguments, **options):
    save(stream := io.BytesIO(), *arguments, **options)
    return stream.getvalue()


@pytest.fixture
def write(tmp_path):
    def write(content, name="a.mtx"):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return tmp_path / name

    return write


@pytest.mark.parametrize(
    "content",
    [
        GENERAL,
        GENERAL.rstrip(),
        GENERAL.upper() + "\n\n",
        "\ufeff" + GENERAL.replace("\n", "\r\n").replace(" ", "\t"),
        GENERAL.encode("utf-16"),
        GENERAL.encode("utf-16-be"),
        GENERAL.replace("\n", "\r"),
        GENERAL.encode("latin-1"),
        gzip.compress(GENERAL.encode()),
        GENERAL.replace("e1", "D+01").replace("1 1 2", "1 1 +2."),
        GENERAL.replace("real", "integer"),
        GENERAL.replace("2 3 3", "2 3 4").replace("1 1 2", "1 1 1\n1 1 1"),
        saved(scipy.sparse.save_npz, scipy.sparse.csc_array(([2, 0, -15.0], [0, 0, 1], [0, 1, 2, 3]))),
        saved(np.savez, data=[0, 2, -15.0], indices=[1, 0, 2], indptr=[0, 2, 3], shape=[2, 3]),
    ],
    ids=range(14),
)
def test_a_matrix_is_read_as_people_save_it_with_its_stored_zero(write, content):
    tensor = read_data(write(content)).tensor
    assert (tensor.shape, tensor.data.tolist(), tensor.indices.tolist()) == ((2, 3), [2, 0, -15], [0, 1, 2])


@pytest.mark.parametrize(
    ("content", "dense"),
    [
        ("coordinate pattern symmetric\n2 2 2\n2 1\n2 2", [[0, 1], [1, 1]]),
        ("coordinate integer skew-symmetric\n2 2 1\n2 1 7", [[0, -7], [7, 0]]),
        ("array real general\n2 2\n1\n2\n3\n4", [[1, 3], [2, 4]]),
        ("array real symmetric\n2 2\n1\n\n2\n3", [[1, 2], [2, 3]]),
        ("array real skew-symmetric\n2 2\n7", [[0, -7], [7, 0]]),
        ("array real general\n1 1\n-inf % 1e999", [[-np.inf]]),
        ("coordinate real symmetric\n2 2 3\n1 1 1\n1 2 5\n2 1 5", [[1, 5], [5, 0]]),
        ("coordinate real symmetric\n2 2 2\n1 2 2\n1 2 3", [[0, 5], [5, 0]]),
        ("coordinate real hermitian\n3 3 3\n1 2 5\n2 1 5\n3 1 2", [[0, 5, 2], [5, 0, 0], [2, 0, 0]]),
        ("coordinate real skew-symmetric\n2 2 2\n1 2 -7\n2 1 7", [[0, -7], [7, 0]]),
        ("coordinate pattern symmetric\n2 2 2\n2 1\n1 2", [[0, 1], [1, 0]]),
        ("coordinate pattern general\n1 2 1\n1 2 0.5", [[0, 1]]),
        ("coordinate real symmetric\n1 1 0", [[0]]),
    ],
)
def test_matrix_markets_forms(write, content, dense):
    tensor = read_data(write(f"%%MatrixMarket matrix {content}")).tensor
    assert (tensor if isinstance(tensor, np.ndarray) else tensor.to_dense()).tolist() == dense


@pytest.mark.parametrize("shape", [(0, 2), (2, 0), (0, 0)])
def test_an_array_may_have_no_rows_or_no_columns(write, shape):
    path = write("%%MatrixMarket matrix array real general\n%\n{} {}\n".format(*shape))
    assert read_data(path).tensor.shape == shape


def test_a_symmetric_file_keeps_its_stored_zeros_and_nans(write):
    path = write("%%MatrixMarket matrix coordinate real symmetric\n2 2 2\n2 1 0\n2 2 nan")
    np.testing.assert_array_equal(read_data(path).tensor.data, [0, 0, np.nan])


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("array real symmetric\n3 3\n1\n2\n3", "truncated.* lists 6 values, but this has 3"),
        ("array real skew-symmetric\n3 3\n1", "lists 3 values, but this has 1"),
        ("array real skew-symmetric\n2 2\n1\n2", "lists 1 values, but this has 2"),
        ("array real general\n0 2\n1", "lists 0 values, but this has 1"),
        ("coordinate real symmetric\n2 2 2\n1 2 5\n2 1 6", r"\(1, 2\) is 5.0 and \(2, 1\) is 6.0"),
        ("coordinate real skew-symmetric\n2 2 1\n2 2 4", r"skew-symmetric, but \(2, 2\) is 4.0$"),
        ("coordinate unsigned-integer skew-symmetric\n2 2 1\n2 1 4", "unsigned"),
        ("coordinate real symmetric\n2 3 1\n2 1 4", "has 2 rows and 3 columns"),
        ("coordinate pattern general\n2 2000 1\n1 1,500", "line 3 must be a row and a column"),
        ("coordinate real general\n1 1 1\n1 1 1e999", "cannot hold its value 1e999"),
    ],
)
def test_a_matrix_that_contradicts_its_header_is_refused(write, content, cause):
    with pytest.raises(InputError, match=cause):
        read_data(write(f"%%MatrixMarket matrix {content}"))


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "empty"),
        ("1,2\n3,4\n", "not a Matrix Market"),
        (GENERAL[:-6], "truncated"),
        (GENERAL.replace("2 3 -", "9 3 -"), "out of bounds"),
        (GENERAL.replace("real", "complex"), "complex"),
        (GENERAL.replace("-1.5", "-1,5"), "line 4 must be a row, a column and a number, not '2 3 -1,5e1'"),
        (GENERAL.replace("1 1 2", "1 1 2 000"), "line 6"),
        ("%%MatrixMarket matrix array real general\n1 2\n1\n2e\n", "line 4 must be one number"),
        (GENERAL.replace("2 3 3", f"{10**13} 3 3"), "too large"),
        (GENERAL.replace("2 3 3", f"2 3 {10**13}"), "too large"),
        (gzip.compress(GENERAL.encode())[:-12], "truncated"),
        (gzip.compress(GENERAL.encode() + b" " * (8 << 20)), "far longer"),
        (saved(np.save, np.ones(100))[:-8], "truncated"),
        (saved(np.save, np.array([{}])), "pickled"),
        (saved(np.save, np.array(["a"])), "real numbers"),
        (saved(np.savez, a=[1], b=[2]), "holds a, b"),
        (saved(np.savez, a=[1])[:-30], "truncated"),
        (saved(np.savez, data=[1.0], indices=[7], indptr=[0, 1], shape=[1, 3]), "damaged"),
    ],
    ids=range(18),
)
def test_an_unsuitable_file_is_refused_with_the_cause(write, content, cause):
    with pytest.raises(InputError, match=rf"a\.mtx: .*{cause}"):
        read_data(write(content))


def test_every_operator_finds_inputs_that_fit_a_matrix(write):
    path = write("%%MatrixMarket matrix coordinate integer general\n3 3 3\n2 3 1\n1 2 0\n1 1 2\n")
    for operator in catalog().operators.values():
        name = next(name for name, tensor in operator.spec.inputs.items() if not tensor.index_into)
        for task in [] if operator.is_backward else UserWorkloads(inputs={name: path}).tasks([operator], []):
            case = variant(task, 0, 0)
            tensor = case.given[case.operator.given.index(name)]
            assert (tensor if isinstance(tensor, np.ndarray) else tensor.to_dense()).tolist() == [
                [2, 0, 0],
                [0, 0, 1],
                [0] * 3,
            ]
            assert any(info.size for info in case.plan.outputs if info), task.title


def test_a_value_that_the_type_cannot_hold_is_refused(write):
    own = UserWorkloads(inputs={"lhs": write(GENERAL.replace("e1", "e9"))})
    with pytest.raises(InputError, match="float16 cannot hold its value -1500000000"):
        own.tasks(Selection(("dot",)).operators(), ["float16"])


def tasks_of(write, entry):
    return UserWorkloads((write(f"workloads:\n  - {entry}\n", "w.yaml"),)).tasks([], [])


def test_a_workload_file_may_leave_out_what_follows(write):
    write(GENERAL)
    (task,) = tasks_of(write, "{op: dot, inputs: {lhs: {file: a.mtx}}, attributes: {transpose_a: true}}")
    assert task.describe() == "lhs csr 2×3 (3 stored), rhs dense 2×64, transpose_a=True"
    tasks = tasks_of(write, "{op: take.backward, dtype: [float16, float64], inputs: {a: {shape: ['9', 5]}}}")
    assert [[info.dtype for info in task.plan.inputs] for task in tasks] == [
        [one, one, "int64"] for one in ("float64", "float16")
    ]


@pytest.mark.parametrize(
    ("entry", "cause"),
    [
        ("{op: dott}", "Did you mean 'dot'"),
        ("{op: dot, inputs: {lsh: {shape: [2]}}}", "Did you mean 'lhs'"),
        (
            "{op: dot, inputs: {lhs: {shape: [2, 3]}, rhs: {shape: [4, 5]}}}",
            r"no call with lhs \[2, 3\], rhs \[4, 5\]",
        ),
        ("{op: dot, inputs: {lhs: {shape: [2, 3], storage: csr, stored: 7}}}", "it has 6 places"),
        ("{op: dot, dtype: int8}", "cannot be int8"),
        ("{op: take, attributes: {mode: warp}}", "warp"),
        ("{op: relu, inputs: {data: {shape: [1,000, 64]}}}", "reads 1,000 as two numbers"),
        ("{op: relu, inputs: {data: {shape: [64,1,024]}}}", "reads 1,024 as two numbers"),
        ("{op: relu, inputs: {data: {shape: [64, 16,384]}}}", "reads 16,384 as two numbers"),
        ("{op: relu, inputs: {data: {shape: [5000], stored: 2,000}}}", "reads 2,000 as two numbers"),
        ("{op: relu, inputs: {data: {shape: [10.000, 64]}}}", r"shape\[0\]: 10.000 may mean 10 or 10000"),
        ("{op: relu, inputs: {data: {shape: [5000], stored: '2.000'}}}", "2.000 may mean 2 or 2000"),
    ],
)
def test_a_bad_workload_is_refused_with_its_line(write, entry, cause):
    with pytest.raises(InputError, match=rf"w\.yaml:2: .*{cause}"):
        tasks_of(write, entry)


@pytest.mark.parametrize(
    ("written", "shape"),
    [
        ("[64,128]", (64, 128)),
        ("[2,128,256]", (2, 128, 256)),
        ("[1_000, 100]", (1000, 100)),
        ("[4096,128, 2.0]", (4096, 128, 2)),
    ],
)
def test_a_plain_list_of_lengths_is_not_taken_for_thousands(write, written, shape):
    entry = f"{{op: mul_scalar, inputs: {{data: {{shape: {written}}}}}, attributes: {{scalar: 2.000}}}}"
    (task,) = tasks_of(write, entry)
    assert (task.plan.inputs[0].shape, task.plan.attrs["scalar"]) == (shape, 2)


def test_a_workload_too_large_for_memory_is_refused_before_it_is_built(write):
    (task,) = tasks_of(write, "{op: relu, inputs: {data: {shape: [1000000, 1000000]}}}")
    with pytest.raises(InputError, match=r"too large: it needs about [\d,.]+ GiB"):
        require_room(task, 1)


@given(
    st.integers(1, 40),
    st.integers(1, 40),
    st.floats(0, 1),
    st.sampled_from(["uniform", "power-law", "banded"]),
)
def test_a_pattern_has_exactly_the_cells_that_were_asked_for(rows, columns, density, pattern):
    count = round(rows * columns * density)
    cells = draw_cells(np.random.default_rng(0), (rows, columns), count, pattern)
    assert len(cells) == count and (np.diff(cells, prepend=-1, append=rows * columns) > 0).all()


def test_the_patterns_differ_as_their_names_say():
    def draw(pattern):
        rows, columns = np.divmod(draw_cells(np.random.default_rng(0), (1000, 1000), 10_000, pattern), 1000)
        return np.bincount(rows).max() > 300, np.abs(rows - columns).max() <= 10

    assert list(map(draw, ("uniform", "power-law", "banded"))) == [
        (False, False),
        (True, False),
        (False, True),
    ]


def test_a_fault_that_needs_the_users_data_is_found_by_check_and_bench(project, write):
    write(GENERAL.replace("-1.5e1", "123456"))
    source = """
        @backend.kernel("mul_scalar", "csr", dtypes=["float32"])
        def mul_scalar(data, *, scalar):
            return Csr((data.data + (data.data == 123456)) * scalar, data.indices, data.indptr, data.shape)
    """
    options = "mul_scalar", "--direction", "forward", "--input", "data=a.mtx"
    outcome = project.check(source, *options, "--profile", "quick")
    assert (outcome.status, "123456" in outcome.out) == (1, True)
    assert project.run("bench", "-b", "mine.py", *options).status == 1


def test_a_workload_fitted_to_a_file_is_selected_by_its_own_name(write):
    selection = Selection(("dot",), directions=("forward",))
    own = UserWorkloads(inputs={"lhs": write(GENERAL)}).tasks(selection.operators(), [])
    (task,) = select_tasks(selection, Variation(names=("csr_vector",)), own)
    assert task.name.startswith("csr_vector:") and len(own) > 1
