"""The command `capture`: the distinct calls of an ONNX model, as a file of workloads."""
