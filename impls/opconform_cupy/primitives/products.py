"""A csr tensor, or its transpose, times a dense or row_sparse table."""

from dataclasses import replace

from opconform import Csr, RowSparse
from opconform_cupy.primitives.declarations import FLOATS, NUMBERS, declare
from opconform_cupy.primitives.destination import Destination
from opconform_cupy.primitives.layout import Tensor, contiguous
from opconform_cupy.primitives.patterns import entry_threads
from opconform_cupy.primitives.positions import distinct, slots_of
from opconform_cupy.runtime.gpu import Gpu
from opconform_cupy.runtime.parameters import Array

_TIMES_VECTOR = declare("products.cu", "csr_times_vector", NUMBERS)
_TIMES_MATRIX = declare("products.cu", "csr_times_matrix", FLOATS)

# Entries per thread: enough to pay for finding the first one's row, and few enough to fill the GPU.
_SPAN = 64


def csr_sums(gpu: Gpu, to: Destination, csr: Csr, axis: int) -> Array:
    csr = contiguous(gpu, csr)
    sums = to.open_sums((csr.shape[1 - axis],), csr.dtype)
    kernel = _TIMES_VECTOR[csr.dtype]
    gpu.launch_over(entry_threads(csr.data.size), kernel, sums, csr.data, csr, None, axis == 0, None)
    return to.close_sums(sums, csr.dtype)


def dense_product(gpu: Gpu, to: Destination, csr: Csr, table: Tensor, transposed: bool) -> Array:
    csr, table, row_slots = contiguous(gpu, csr), contiguous(gpu, table), None
    if isinstance(table, RowSparse):
        if transposed:
            row_slots = slots_of(gpu, int(csr.shape[0]), table.indices)
        else:
            csr = replace(csr, indices=slots_of(gpu, csr.indices, table.indices))
        table = table.data
    stored, columns = csr.data.size, table.shape[1]
    sums = to.open_sums((csr.shape[transposed], columns), csr.dtype)
    arguments = sums, csr.data, csr, table, transposed, row_slots
    # An empty table has a null pointer, which the vector kernel takes for a table of ones.
    if table.size and columns == 1:
        gpu.launch_over(entry_threads(stored), _TIMES_VECTOR[csr.dtype], *arguments)
    elif table.size:
        threads = -(-stored // _SPAN) * (columns if columns % 4 else columns // 4)
        gpu.launch_over(threads, _TIMES_MATRIX[csr.dtype], *arguments, columns, _SPAN)
    return to.close_sums(sums, csr.dtype)


def row_sparse_product(gpu: Gpu, csr: Csr, table: Tensor) -> RowSparse:
    """`csr.T @ table`, with a row for each column in which `csr` stores something."""
    csr = contiguous(gpu, csr)
    rows = distinct(gpu, csr.indices, csr.shape[1])
    narrow = Csr(csr.data, slots_of(gpu, csr.indices, rows), csr.indptr, (csr.shape[0], rows.size))
    return RowSparse(
        dense_product(gpu, Destination(gpu), narrow, table, True), rows, (csr.shape[1], table.shape[1])
    )
