"""What onnxruntime leaves out or does differently on purpose."""

from opconform import Convention
from opconform_libraries.onnx.conventions import SHORT_REFLECTIONS

CONVENTIONS = [
    SHORT_REFLECTIONS,
    Convention("A tensor of rank 0 is not padded.", ops="onnx:Pad", when="data.ndim == 0"),
    Convention(
        "One scale for a whole tensor takes no block size.",
        ops=["onnx:QuantizeLinear", "onnx:DequantizeLinear"],
        when="block_size > 0 and inputs[1].size == 1",
    ),
    Convention(
        "In float64, attention runs as the standard's function body, whose scale is a float32.",
        ops="onnx:Attention",
        when="dtype == 'float64'",
    ),
    Convention(
        "LRN takes only four axes and an odd size.", ops="onnx:LRN", when="X.ndim != 4 or size % 2 == 0"
    ),
    Convention(
        "A pool's padding must be smaller than its window.",
        ops=["onnx:MaxPool", "onnx:AveragePool", "onnx:LpPool"],
        when="pads != None and any(pads[at] >= kernel_shape[at % (X.ndim - 2)] for at in range(len(pads)))",
    ),
    Convention("Of a pool's axes, only the batch may be empty.", ops="onnx:*Pool", when="0 in X.shape[1:]"),
    Convention(
        "The left operand of an integer product has one zero point.",
        ops=["onnx:MatMulInteger", "onnx:QLinearMatMul"],
        when="a_zero_point != None and a_zero_point.size != 1",
    ),
    Convention(
        "On x86 without VNNI, pairs of products of uint8 and int8 saturate in 16 bits.",
        ops=["onnx:MatMulInteger", "onnx:QLinearMatMul", "onnx:ConvInteger", "onnx:QLinearConv"],
        when="'uint8' in [one.dtype for one in inputs] and 'int8' in [one.dtype for one in inputs]",
    ),
    Convention("tanh is not accurate on subnormal numbers.", ops="onnx:Tanh", when="input.has_subnormal"),
]
