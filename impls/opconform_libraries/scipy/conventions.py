"""What SciPy and NumPy do differently on purpose."""

from opconform import Convention

CONVENTIONS = [
    Convention(
        "A sparse array divided by a number is float64.",
        ops="div_scalar",
        allows="dtype",
        when="storage == ('csr',)",
    ),
    Convention(
        "An index out of range raises IndexError.",
        ops=["take", "take.backward", "retain.backward", "dgl_subgraph"],
        allows="errors",
    ),
    Convention(
        "A negative index counts from the end.",
        ops=["take", "take.backward"],
        when="mode == 'raise' and indices.min < 0",
    ),
    Convention("A negative index counts from the end.", ops="retain.backward", when="indices.min < 0"),
    Convention(
        "`isin` passes over a row that does not exist.",
        ops="retain",
        when="indices.min < 0 or indices.max >= data.shape[0]",
    ),
    Convention(
        "A result without axes is a scalar.", ops=["sum", "mean", "norm", "getnnz", "dot"], allows="shape"
    ),
    Convention(
        "A comparison gives booleans.",
        ops=["*equal_scalar", "greater_scalar", "lesser_scalar"],
        allows="dtype",
    ),
    Convention(
        "NumPy wraps an index by repeated subtraction, which takes too long for one far out of range.",
        ops="take",
        when="mode == 'wrap' and storage[0] == 'dense' and max(-indices.min, indices.max) > 1000000",
    ),
]
