"""What MXNet does differently from the specs on purpose."""

from opconform import Convention

_UNIONS = ["elemwise_add", "elemwise_sub", "elemwise_mul", "grad_add", "hypot", "maximum", "minimum"]
_COMPOUND = "mean norm quadratic square_sum sum *_update"
_COMPOUND_GRADIENTS = """
    arcsin arcsinh arctan arctanh broadcast_* cbrt cos cosh degrees *elemwise_div *embedding expm1 hypot
    linear_regression_output log log1p logistic_regression_output mean norm power quadratic radians sigmoid
    sin sinh sqrt square square_sum take tan tanh
"""

_ROUNDS_EACH_STEP = Convention(
    "MXNet rounds to float16 after each step of a formula.",
    allows="stepwise",
    ops=[*_COMPOUND.split(), *(f"{name}.backward" for name in _COMPOUND_GRADIENTS.split())],
)
NO_HALF_PRODUCT = Convention(
    "On the CPU, products of matrices take no float16.", ops=["dot*", "fully_connected*"]
)

_TYPES = [
    _ROUNDS_EACH_STEP,
    NO_HALF_PRODUCT,
    Convention(
        "Several tensors are added one by one, and each sum is rounded.", ops="add_n", allows="narrow-sums"
    ),
    Convention("An NDArray has no strides and takes no bfloat16 from NumPy, so neither is claimed."),
    Convention(
        "SparseEmbedding has no int8 or int64, and its gradient is float32 or float64.",
        ops="sparse_embedding*",
    ),
    Convention(
        "A row_sparse gradient of an embedding is float32 or float64.",
        ops="embedding.backward",
        when="sparse_grad and dtype not in ('float32', 'float64')",
    ),
    Convention(
        "The norm of a sparse array takes no float16.",
        ops="norm",
        when="dtype == 'float16' and data.stype != 'dense'",
    ),
    Convention(
        "The kernels for a csr array and a dense one of the same size take only float32 and float64.",
        ops=["elemwise_add", "elemwise_sub", "elemwise_mul*", "broadcast_*"],
        when="dtype not in ('float32', 'float64') and lhs.size == rhs.size"
        " and (lhs.stype, rhs.stype) in (('csr', 'dense'), ('dense', 'csr'))",
    ),
    Convention(
        "The product of a csr gradient and a dense array takes only float32 and float64.",
        ops="exp.backward",
        when="dtype == 'float16' and out_grad.stype == 'csr'",
    ),
    Convention(
        "A scalar attribute is a double, which cannot hold every int64.",
        ops=["*_scalar", "mul_scalar.backward", "div_scalar.backward", "gradientmultiplier.backward"],
        when="dtype == 'int64' and 2 ** 53 < abs(scalar) < 2 ** 63",
    ),
    Convention(
        "The vertices of a subgraph are int64.",
        ops="dgl_subgraph",
        when="any(one.dtype != 'int64' for one in vertices)",
    ),
]

_SHAPES = [
    Convention(
        "In an NDArray's shape a length of 0 means that it is not known yet, so no argument is empty.",
        when="any(one.size == 0 for one in (inputs + outputs if has_out else inputs))",
    ),
    Convention(
        "The wheel is built without large-tensor support, and refuses shapes of 2³¹ − 1 elements or more.",
        when="any(one.size >= 2 ** 31 - 1 for one in inputs + outputs)",
    ),
    Convention(
        "Without large-tensor support, the bounds and steps of a slice are 32-bit.",
        ops=["slice", "slice.backward"],
        when="any(one != None and not -2 ** 31 <= one < 2 ** 31 for one in begin + end + step)",
    ),
    Convention(
        "Two vectors cannot be transposed.",
        ops="dot*",
        when="lhs.ndim == 1 == rhs.ndim and (transpose_a or transpose_b)",
    ),
    Convention(
        "A row_sparse output gradient must store the same rows as the data, unless the data stores them all.",
        ops="square_sum.backward",
        when="out_grad.stype == 'row_sparse' and data.stored < data.size",
    ),
    Convention("getnnz takes no negative axis.", ops="getnnz", when="axis in (-1, -2)"),
    Convention(
        "A bias is a column only if it is row_sparse, and only in the forward pass.",
        ops="fully_connected*",
        when="arity == 3 and bias.ndim == 2 and (bias.stype != 'row_sparse' or len(inputs) == 4)",
    ),
]

_REQUESTS = [
    Convention(
        "A forward call can write to `out`; only a gradient's buffer takes the requests add and null."
    ),
    Convention(
        "An operator on two row_sparse arrays refuses to write over one of them.",
        ops=_UNIONS,
        when="over and storage == ('row_sparse', 'row_sparse')",
    ),
    Convention(
        "These kernels for a csr array and one of another storage type refuse to write over either.",
        ops=["elemwise_mul", "scatter_elemwise_div", "broadcast_???"],
        when="over and 'csr' in storage and storage != ('csr', 'csr')",
    ),
]

_VALUES = [
    Convention(
        "The product of two row_sparse arrays reads an unstored row as zeros, and 0 times infinity is NaN.",
        ops="elemwise_mul",
        when="storage == ('row_sparse', 'row_sparse') and not (lhs.finite and rhs.finite)",
    ),
    Convention(
        "With csr data the gradient is computed densely, and 0 times infinity is NaN.",
        ops="fully_connected.backward",
        when="data.stype == 'csr' and not out_grad.finite",
    ),
    Convention(
        "The gradient of sign is the output gradient times 0, and 0 times infinity is NaN.",
        ops="sign.backward",
        when="not out_grad.finite",
    ),
    Convention("A csr result of quadratic stores no zeros.", ops="quadratic", allows="pattern"),
    Convention(
        "quadratic reads an unstored cell as zero, and 0 times infinity is NaN.",
        ops="quadratic",
        when="data.stype == 'csr' and not (isfinite(a) and isfinite(b))",
    ),
    Convention(
        "A dense slice may begin before the start of its axis, and is then clamped as in NumPy.",
        ops="slice",
        when="refused and data.stype == 'dense' and begin[0] != None and begin[0] < -data.shape[0]",
    ),
    Convention("A negative lamda1 is put into the formula as it is.", ops="ftrl_update", when="lamda1 < 0"),
]

CONVENTIONS = [*_TYPES, *_SHAPES, *_REQUESTS, *_VALUES]
