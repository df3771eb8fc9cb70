"""The operators of ONNX, each after the meaning that the standard gives it."""
