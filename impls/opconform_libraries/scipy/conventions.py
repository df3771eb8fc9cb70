"""What SciPy and NumPy do differently on purpose."""

from opconform import Convention
from opconform_libraries.numpy_like.conventions import COMPARISONS, SHARED

CONVENTIONS = (
    *SHARED,
    Convention(
        "A sparse array divided by a number is float64.",
        ops="div_scalar",
        allows="dtype",
        when="storage == ('csr',)",
    ),
    Convention("Counts have the type of the indices.", ops="getnnz", allows="dtype"),
    Convention(
        "A sparse result of a comparison, a maximum or a sum stores no zeros.",
        ops=[*COMPARISONS, "relu", "clip", "quadratic"],
        allows="pattern",
    ),
    Convention(
        "In the product of two sparse arrays, an unstored zero times NaN or infinity is NaN, as in NumPy.",
        ops="elemwise_mul",
        when="storage == ('csr', 'csr') and not (lhs.finite and rhs.finite)",
    ),
    Convention("A negative row counts from the end.", ops="retain.backward", when="indices.min < 0"),
    Convention(
        "`isin` passes over a row that does not exist.",
        ops="retain",
        when="indices.min < 0 or indices.max >= data.shape[0]",
    ),
    Convention(
        "NumPy wraps an index by repeated subtraction, which takes too long for one far out of range.",
        ops="take",
        when="mode == 'wrap' and storage[0] == 'dense' and max(-indices.min, indices.max) > 1000000",
    ),
)
