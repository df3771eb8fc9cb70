"""What MXNet does differently from the specs on purpose."""

from opconform import Convention

_UNIONS = ["elemwise_add", "elemwise_sub", "elemwise_mul", "grad_add", "hypot", "maximum", "minimum"]

CONVENTIONS = [
    Convention(
        "In an NDArray's shape a length of 0 means that it is not known yet, so no argument is empty.",
        when="any(one.size == 0 for one in (inputs + outputs if has_out else inputs))",
    ),
    Convention(
        "The wheel is built without large-tensor support, and refuses shapes of 2³¹ − 1 elements or more.",
        when="any(one.size >= 2147483647 for one in inputs + outputs)",
    ),
    Convention(
        "An operator on two row_sparse arrays refuses to write over one of them.",
        ops=_UNIONS,
        when="over and storage == ('row_sparse', 'row_sparse')",
    ),
    Convention(
        "A kernel for a csr array and a dense one refuses to write over either.",
        ops=["elemwise_mul", "broadcast_add", "broadcast_sub", "broadcast_mul", "broadcast_div"],
        when="over and 'csr' in storage and 'dense' in storage",
    ),
    Convention(
        "The product of two row_sparse arrays reads an unstored row as zeros, which give NaN against NaN or infinity.",
        ops="elemwise_mul",
        when="storage == ('row_sparse', 'row_sparse') and not (lhs.finite and rhs.finite)",
    ),
    Convention(
        "The gradient for csr data is computed densely, so an unstored zero gives NaN against NaN or infinity.",
        ops="fully_connected.backward",
        when="data.stype == 'csr' and not out_grad.finite",
    ),
    Convention(
        "The gradient of sign is the output gradient times 0, which is NaN where that is not finite.",
        ops="sign.backward",
        when="not out_grad.finite",
    ),
    Convention(
        "Two vectors cannot be transposed.",
        ops=["dot", "dot.backward"],
        when="lhs.ndim == 1 == rhs.ndim and (transpose_a or transpose_b)",
    ),
    Convention(
        "getnnz takes no negative axis.",
        ops="getnnz",
        when="axis in (-1, -2)",
    ),
    Convention(
        "A dense bias is a vector; only a row_sparse one is a column.",
        ops="fully_connected*",
        when="arity == 3 and bias.ndim == 2 and bias.stype != 'row_sparse'",
    ),
]
