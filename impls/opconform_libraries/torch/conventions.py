"""What torch does differently from the specs on purpose."""

from opconform import Convention

_SUMS = ["elemwise_add", "elemwise_sub", "grad_add", "add_n"]
_COMPARISONS = ["*equal_scalar", "greater_scalar", "lesser_scalar"]
_LOOKUPS = ["embedding.backward", "sparse_embedding.backward"]
_ON_STORED_VALUES = [
    *("abs", "arcsin", "arcsinh", "arctan", "arctanh", "ceil", "degrees", "expm1", "fix", "floor", "log1p"),
    *("negative", "radians", "sign", "sin", "sinh", "sqrt", "tan", "tanh", "trunc"),
]

_IN_SEVERAL_STEPS = """
    arcsin arcsinh arctan arctanh broadcast_mul broadcast_div cos cosh elemwise_div expm1 hypot log1p
    norm power *_regression_output sigmoid sin sinh square tan
"""

_FORMS = [
    Convention(
        "Several tensors are added one by one, and each sum is rounded.", ops="add_n", allows="narrow-sums"
    ),
    Convention(
        "What torch computes in several steps is rounded to a 16-bit type after each.",
        ops=[
            "fully_connected",
            "square_sum",
            "*_update",
            *(f"{op}.backward" for op in _IN_SEVERAL_STEPS.split()),
        ],
        allows="stepwise",
    ),
    Convention(
        "A result that keeps no axis has the shape (), not (1,).",
        ops=["sum", "mean", "norm", "getnnz", "dot"],
        allows="shape",
    ),
    Convention(
        "A comparison returns booleans.",
        ops=_COMPARISONS,
        allows="dtype",
    ),
    Convention("Counts per row have the type of the indices.", ops="getnnz", allows="dtype"),
    Convention(
        "An index out of range or an integer division by zero raises IndexError or RuntimeError.",
        ops=["take*", "retain*", "*_div", *_LOOKUPS],
        allows="errors",
    ),
    Convention(
        "An embedding's sparse gradient is uncoalesced: it has one row for each id, in their order.",
        ops=_LOOKUPS,
        allows=["unsorted", "duplicates"],
    ),
    Convention(
        "A sum of COO tensors whose values are not contiguous is uncoalesced.",
        ops=_SUMS,
        allows=["unsorted", "duplicates"],
        when="strided and outputs[0].stype in ('row_sparse', 'coo')",
    ),
    Convention(
        "A product of a COO tensor with no elements stores no rows.",
        ops=["elemwise_mul", "mul_scalar*", "exp.backward"],
        allows="pattern",
        when="outputs[0].size == 0",
    ),
    Convention("The gradient of a dense operand is dense.", ops="dot.backward", allows="storage"),
]

_LIMITS = [
    Convention(
        "A function of a CSR tensor writes only to an `out` that stores as many values.",
        ops=_ON_STORED_VALUES,
        when="data.stype == 'csr' and has_out and not over",
    ),
    Convention(
        "The sum of a dense and a CSR tensor needs a contiguous `out`.",
        ops=["elemwise_add", "elemwise_sub"],
        when="'csr' in storage and 'dense' in storage and has_out and strided",
    ),
    Convention(
        "The sum of two CSR tensors takes memory for every column, and MKL counts them in 32 bits.",
        ops=["elemwise_add", "grad_add"],
        when="storage == ('csr', 'csr') and lhs.shape[1] > 100_000_000",
    ),
    Convention(
        "A scalar that int64 cannot hold is compared with the values as a float32.",
        ops=_COMPARISONS,
        when="dtype == 'int64' and isfinite(scalar) and abs(scalar) > 9223372036854775807",
    ),
    Convention(
        "`tensordot` to a single number rounds each product of strided 16-bit tensors before it sums them.",
        ops="dot",
        when="dtype in ('float16', 'bfloat16') and strided and outputs[0].size == 1",
    ),
    Convention("A negative row of a COO tensor counts from the end.", ops="retain", when="indices.min < 0"),
    Convention(
        "`to_dense` adds the stored values to zeros, so −0 becomes 0.",
        ops="embedding",
        when="weight.stype == 'row_sparse' and weight.has_zero",
    ),
]

_GRADIENTS = [
    Convention(
        "Both inputs of a maximum or a minimum get half the gradient at a tie, and all of it at a NaN.",
        ops=["maximum.backward", "minimum.backward"],
        when="lhs.ties or lhs.has_nan or rhs.has_nan",
    ),
    Convention(
        "The gradient of a norm is computed in the 16-bit type of the data, even if the norm is wider.",
        ops="norm.backward",
        when="dtype in ('float16', 'bfloat16') and out_dtype not in (None, dtype)",
    ),
    Convention("No gradient passes through `clamp` at a NaN.", ops="clip.backward", when="data.has_nan"),
    Convention(
        "Where an L2 norm is 0 its gradient is 0, also if the squares have only underflowed.",
        ops="norm.backward",
        when="ord == 2 and output.has_zero",
    ),
    Convention(
        "An exponent that is not negative has the gradient 0 where the base is 0.",
        ops="power.backward",
        when="1 in wrt and lhs.has_zero",
    ),
]

_NOTES = [
    Convention("`out=` overwrites: there is no request to add, or to do nothing."),
    Convention(
        "Most products with a sparse tensor, and sums of two, take no 16-bit floats.",
        ops=["dot*", "fully_connected*", "elemwise_add*", "elemwise_sub*", "grad_add", "add_n"],
    ),
    Convention("Autograd takes no integers, and has no `out=`.", ops="*.backward"),
    Convention(
        "Where torch gives a view, as of a slice or of the output gradient, the adapter clones it.",
        ops=["slice", "stop_gradient", "*.backward"],
    ),
    Convention("Indices are int32 or int64.", ops=["take*", "retain*", "*embedding*"]),
]

_ONNX_IN_STEPS = "*Normalization *Softmax ReduceLogSumExp ReduceProd ScatterElements Softsign RotaryEmbedding"
_ONNX = [
    Convention(
        "These layers round to a 16-bit type between their steps.",
        ops=[f"onnx:{op}" for op in _ONNX_IN_STEPS.split()],
        allows="stepwise",
    ),
    Convention(
        "The losses and the transposed convolution keep their sums in a 16-bit type.",
        ops=["onnx:*Loss", "onnx:ConvTranspose"],
        allows="narrow-sums",
    ),
    Convention("topk leaves the order of equal values open.", ops="onnx:TopK", when="not X.distinct"),
]

CONVENTIONS = [*_ONNX, *_FORMS, *_LIMITS, *_GRADIENTS, *_NOTES]

_ASSERTS = "On a GPU, an index out of range trips an assertion that ends the CUDA context."
ON_CUDA = [
    Convention(
        _ASSERTS, ops="take*", when="mode == 'raise' and (indices.min < 0 or indices.max >= a.shape[axis])"
    ),
    Convention(_ASSERTS, ops="retain", when="indices.max >= data.shape[0]"),
    Convention(_ASSERTS, ops="retain.backward", when="indices.min < 0 or indices.max >= out_grad.shape[0]"),
    Convention(
        _ASSERTS,
        ops=_LOOKUPS,
        when="outputs[0].stype == 'row_sparse' and (data.min < 0 or data.max >= input_dim)",
    ),
    Convention(
        "On a GPU, an integer division by zero raises nothing, and its result is undefined.",
        ops=["elemwise_div", "broadcast_div"],
        when="not is_float(dtype) and rhs.has_zero",
    ),
    Convention(
        "By default cuBLAS may keep the partial sums of a 16-bit product in that type.",
        ops=["dot*", "fully_connected*"],
        allows="narrow-sums",
    ),
    Convention(
        "On a GPU, the gradients of a repeated index are added up in their own 16-bit type.",
        ops=["take.backward", *_LOOKUPS],
        allows="narrow-sums",
    ),
]
