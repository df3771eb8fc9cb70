"""What is particular to the torch adapter."""

import numpy as np
import pytest

import opconform
from opconform import Backend, Csr, RowSparse, Unavailable
from opconform.backend.claims import ClaimIndex
from opconform.backend.plugin import claims_of
from opconform.cases.case import Case
from opconform.cases.facts import holds_for
from opconform.check.backends import require_usable
from opconform.spec.catalog import catalog

torch = pytest.importorskip("torch")

from opconform_libraries.torch import _backend, backend, cuda_backend  # noqa: E402
from opconform_libraries.torch.gradients import recorded  # noqa: E402
from opconform_libraries.torch.tensors import unwrap, wrap  # noqa: E402

pytestmark = pytest.mark.filterwarnings("ignore:Sparse")


@pytest.mark.parametrize("storage", ["csr", "row_sparse"])
def test_conversion_keeps_the_memory_and_the_strides_of_the_values(storage):
    values, indices = torch.arange(4.0)[::2], torch.tensor([0, 2], dtype=torch.int32)
    given = (
        Csr(values, indices, torch.tensor([0, 2]), (1, 3))
        if storage == "csr"
        else RowSparse(values, indices, (3,))
    )
    back = unwrap(wrap(given))
    assert (type(back), back.shape, back.indices.tolist()) == (type(given), given.shape, [0, 2])
    assert (back.data.data_ptr(), back.data.stride()) == (values.data_ptr(), (2,))


def test_an_uncoalesced_result_is_not_repaired():
    raw = torch.sparse_coo_tensor([[2, 0, 2]], [1.0, 2.0, 3.0], (3,))
    assert unwrap(raw).indices.tolist() == [2, 0, 2]


def test_a_backward_pass_uses_the_output_that_it_is_given():
    run = recorded(torch.exp, [torch.zeros(1)], torch.tensor([2.0]), (0,), output=torch.tensor([7.0]))
    assert [run()[0].item(), run()[0].item()] == [14, 14]


def test_a_sparse_output_may_grow():
    lhs = RowSparse(np.float32([[1]]), np.array([0]), (2, 1))
    rhs = RowSparse(np.float32([[2]]), np.array([1]), (2, 1))
    opconform.call("elemwise_add", lhs, rhs, out=lhs, backend=backend)
    assert lhs.to_dense().tolist() == [[1], [2]]


def test_the_gpu_backend_has_the_same_kernels_and_usable_conventions():
    """Its device is replaced by the CPU's, so that it loads."""
    twin = _backend("twin", "cuda", cuda_backend.conventions, None)
    twin.device = Backend("host", arrays="torch").device
    assert claims_of(twin) == claims_of(backend)
    ClaimIndex(claims_of(twin), catalog())
    require_usable(cuda_backend.conventions, catalog())


@pytest.mark.skipif(torch.cuda.is_available(), reason="there is a GPU")
def test_without_a_gpu_torch_cuda_is_unavailable():
    with pytest.raises(Unavailable, match="NVIDIA GPU"):
        opconform.call("negative", np.float32([1]), backend=cuda_backend)


@pytest.mark.parametrize(
    ("op", "inputs", "is_left_out"),
    [
        ("retain", (RowSparse(np.float32([1]), np.int64([0]), (3,)), np.int64([3])), True),
        ("retain", (RowSparse(np.float32([1]), np.int64([0]), (3,)), np.int64([2])), False),
        ("elemwise_div", (np.int32([1]), np.int32([0])), True),
        ("broadcast_div", (np.int32([1]), np.int32([0])), True),
        ("elemwise_div", (np.float32([1]), np.float32([0])), False),
    ],
)
def test_calls_that_a_gpu_cannot_refuse_are_left_out(op, inputs, is_left_out):
    case = Case(catalog().operator(op), inputs, {})
    excuses = [one for one in cuda_backend.conventions if one.concerns(op) and one.when and not one.allows]
    assert any(holds_for(one.when, case) for one in excuses) == is_left_out
