# What every operator of ONNX's default domain shares. A file's name is its operator's.
format: 1
rank_zero: true
requests: [write]
float_attributes: float32
dtype_codes:  # TensorProto.DataType
  0: ~
  1: float32
  2: uint8
  3: int8
  4: uint16
  5: int16
  6: int32
  7: int64
  9: bool
  10: float16
  11: float64
  12: uint32
  13: uint64
  16: bfloat16
  17: float8_e4m3fn
  19: float8_e5m2
