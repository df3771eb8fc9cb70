"""Products, reductions, embeddings and regression outputs."""

from typing import Any

from mxnet import nd

from opconform_libraries.mxnet.gradients import Forward
from opconform_libraries.mxnet.registry import FLOATS, Operator, backward, both, forward, from_output
from opconform_libraries.mxnet.tensors import NDArray


def _typed(embedding: Operator) -> Operator:
    """MXNet's `dtype` is float32 unless it is given, whatever the weight is."""

    def call(data: NDArray, weight: NDArray, **attrs: Any) -> NDArray:
        return embedding(data, weight, **{"dtype": weight.dtype, **attrs})

    return call


forward("dot", nd.dot, storage=["dense|csr dense", "dense csr", "csr row_sparse"], serves_fallback=True)
backward("dot", nd.dot, storage=["dense csr dense", "dense dense csr"], serves_fallback=True)
backward("dot", nd.dot, storage=["dense dense dense", "dense csr row_sparse", "row_sparse csr any"])
both("fully_connected", nd.FullyConnected)

both("embedding", _typed(nd.Embedding))
forward("sparse_embedding", _typed(nd.contrib.SparseEmbedding), dtypes=[*FLOATS, "float16", "int32", "uint8"])
backward("sparse_embedding", _typed(nd.contrib.SparseEmbedding), dtypes=FLOATS)

both("sum", nd.sum)
both("mean", nd.mean)
both("square_sum", nd._internal._square_sum)
both("norm", nd.norm, lambda out_grad, data, output, **attrs: Forward([data], output))
forward("getnnz", nd.contrib.getnnz)

both("linear_regression_output", nd.LinearRegressionOutput, from_output)
both("logistic_regression_output", nd.LogisticRegressionOutput, from_output)
both("mae_regression_output", nd.MAERegressionOutput, from_output)
