"""What both libraries do differently on purpose, after NumPy."""

from opconform import Convention

COMPARISONS = ("equal_scalar", "not_equal_scalar", "greater*_scalar", "lesser*_scalar")

SHARED = (
    Convention("There is no row_sparse type, no autograd and no bfloat16, and csr cannot hold float16."),
    Convention("Halves round to the even neighbour, which is another operator.", ops=["rint", "round*"]),
    Convention("Integer division gives floats or rounds down, so only floats are divided.", ops="*div*"),
    Convention("Indices are integers.", ops=["take*", "retain*", "*embedding*"]),
    Convention("A comparison gives booleans.", ops=COMPARISONS, allows="dtype"),
    Convention(
        "Integers are compared with a float in float64, where the largest ones round to 2⁶³.",
        ops=COMPARISONS,
        when="dtype == 'int64' and scalar == 2**63",
    ),
    Convention(
        "Small integers are summed in 64 bits.",
        ops="sum",
        allows="dtype",
        when="storage == ('csr',) and not is_float(dtype)",
    ),
    Convention(
        "An index out of range raises IndexError.",
        ops=["take*", "retain.backward", "dgl_subgraph"],
        allows="errors",
    ),
    Convention(
        "A negative index counts from the end.", ops="take*", when="mode == 'raise' and indices.min < 0"
    ),
    Convention(
        "A result without axes is a scalar.", ops=["sum", "mean", "norm", "getnnz", "dot"], allows="shape"
    ),
)
