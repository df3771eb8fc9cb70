"""What SciPy and NumPy do differently on purpose."""

from opconform import Convention
from opconform_libraries.numpy_like.conventions import COMPARISONS, SHARED

_CSR = "storage == ('csr',)"

CONVENTIONS = (
    *SHARED,
    Convention("scipy.special has no float16.", ops=["sigmoid", "logistic_regression_output"]),
    Convention(
        "NumPy rounds to float16 after each step of a formula.",
        allows="stepwise",
        ops=[
            "norm",
            "quadratic",
            "fully_connected",
            "*regression*",
        ],
    ),
    Convention(
        "A sparse array divided by a number is float64, so a copy is divided in place.", ops="div_scalar"
    ),
    Convention(
        "Several tensors are added one by one, and each sum is rounded.", ops="add_n", allows="narrow-sums"
    ),
    Convention(
        "A new BSR array has the blocks of a row in the order in which their cells were met.",
        ops="cast_storage",
        allows="unsorted",
        when="stype == 'bsr'",
    ),
    Convention("Counts have the type of the indices.", ops="getnnz", allows="dtype"),
    Convention(
        "A sparse comparison, maximum or sum stores no zeros.",
        ops=[*COMPARISONS, "relu", "clip", "quadratic"],
        allows="pattern",
        when=_CSR,
    ),
    Convention(
        "Between two sparse arrays, an unstored zero times NaN or infinity is NaN, as in NumPy.",
        ops="elemwise_mul",
        when="storage == ('csr', 'csr') and not (lhs.finite and rhs.finite)",
    ),
    Convention("A negative index counts from the end.", ops="retain.backward", when="indices.min < 0"),
    Convention(
        "`isin` passes over a row that does not exist.",
        ops="retain",
        when="indices.min < 0 or indices.max >= data.shape[0]",
    ),
    Convention(
        "Indexing takes vertices in any order, and counts a negative one from the end.",
        ops="dgl_subgraph",
        when="any(one.min < 0 or not (one.sorted and one.unique) for one in inputs[1:])",
    ),
    Convention(
        "NumPy wraps an index by repeated subtraction, which can take years for one far out of range.",
        ops="take",
        when="mode == 'wrap' and a.stype == 'dense' and max(-indices.min, indices.max) > 1e3 * a.shape[axis]",
    ),
)
