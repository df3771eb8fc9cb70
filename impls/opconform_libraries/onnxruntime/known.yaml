# Bugs in onnxruntime 1.32.0 on the CPU. Each snippet shows one without opconform.
format: 1
failures:
  - op: onnx:Cast
    also: ['onnx:CastLike']
    reason: A cast of an 8-bit float's −0 to bool gives true. The standard says false for both zeros.
    kinds: [value]
    dtypes: [float8_e4m3fn, float8_e5m2]
    when: outputs[0].dtype == 'bool' and input.has_zero
    counterexample:
      op: onnx:Cast
      attrs: {to: bool}
      inputs:
      - stype: default
        dtype: float8_e4m3fn
        shape: [1]
        data: [-0.0]
    snippet: |
      import numpy as np, onnx, onnxruntime
      model = onnx.parser.parse_model("""<ir_version: 10, opset_import: ["": 21]>
          g (float[1] x) => (bool[1] y) { narrow = Cast<to = 17>(x) y = Cast<to = 9>(narrow) }""")
      session = onnxruntime.InferenceSession(model.SerializeToString())
      print("got:", session.run(None, {"x": np.array([-0.0], np.float32)})[0].tolist())
      print("expected:", [False])

  - op: onnx:Cast
    also: ['onnx:CastLike']
    reason: Without saturation, a number from 61,440 to 65,536 becomes NaN in float8_e5m2. The standard's table
      says infinity.
    kinds: [value]
    when: outputs[0].dtype == 'float8_e5m2' and not saturate and max(input.max, -input.min) >= 61440
    counterexample:
      op: onnx:Cast
      attrs: {saturate: false, to: float8_e5m2}
      inputs:
      - stype: default
        dtype: float32
        shape: [1]
        data: [62000.0]
    snippet: |
      import numpy as np, onnx, onnxruntime
      model = onnx.parser.parse_model("""<ir_version: 10, opset_import: ["": 21]>
          g (float[2] x) => (float[2] y) { narrow = Cast<to = 19, saturate = 0>(x) y = Cast<to = 1>(narrow) }""")
      session = onnxruntime.InferenceSession(model.SerializeToString())
      print("got:", session.run(None, {"x": np.array([62000, 1e6], np.float32)})[0].tolist())
      print("expected:", [np.inf, np.inf])

  - op: onnx:NonZero
    reason: NonZero of a scalar has one row. The standard says that it has none.
    kinds: [storage]
    when: X.ndim == 0
    counterexample:
      op: onnx:NonZero
      attrs: {}
      inputs:
      - stype: default
        dtype: float32
        shape: []
        data: [1.0]
    snippet: |
      import numpy as np, onnx, onnxruntime
      model = onnx.parser.parse_model("""<ir_version: 7, opset_import: ["": 13]>
          g (float x0) => (int64[?, ?] y0)
          { y0 = NonZero(x0) }""")
      inputs = {"x0": np.array(1.0, np.float32)}
      print("expected: (0, 1)", flush=True)
      y = onnxruntime.InferenceSession(model.SerializeToString()).run(None, inputs)[0]
      print("got:", y.shape)

  - op: onnx:Pow
    reason: An integer power goes through float64, so it is wrong past 2⁵³.
    kinds: [value]
    dtypes: [int64]
    when: max(X.max, -X.min) > 1 and (Y.max > 2 or max(X.max, -X.min) > 9e7)
    counterexample:
      op: onnx:Pow
      attrs: {}
      inputs:
      - stype: default
        dtype: int64
        shape: [1]
        data: [9007199254740993]
      - stype: default
        dtype: int64
        shape: [1]
        data: [1]
    snippet: |
      import numpy as np, onnx, onnxruntime
      model = onnx.parser.parse_model("""<ir_version: 8, opset_import: ["": 15]>
          g (int64[1] x0, int64[1] x1) => (int64[?] y0)
          { y0 = Pow(x0, x1) }""")
      inputs = {"x0": np.array([9007199254740993], np.int64), "x1": np.array([1], np.int64)}
      print("expected: [9007199254740993]", flush=True)
      y = onnxruntime.InferenceSession(model.SerializeToString()).run(None, inputs)[0]
      print("got:", y.ravel().tolist())

  - op: onnx:ReduceSum
    also: ['onnx:ReduceL1', 'onnx:ReduceMean']
    reason: A sum of int64 goes through float64, so it is wrong past 2⁵³.
    kinds: [value]
    dtypes: [int64]
    when: max(data.max, -data.min) * data.size >= 2**53
    counterexample:
      op: onnx:ReduceSum
      attrs: {}
      inputs:
      - stype: default
        dtype: int64
        shape: [2]
        data: [9007199254740992, 1]
    snippet: |
      import numpy as np, onnx, onnxruntime
      model = onnx.parser.parse_model("""<ir_version: 7, opset_import: ["": 13]>
          g (int64[2] x0) => (int64[?] y0)
          { y0 = ReduceSum(x0) }""")
      inputs = {"x0": np.array([9007199254740992, 1], np.int64)}
      print("expected: [9007199254740993]", flush=True)
      y = onnxruntime.InferenceSession(model.SerializeToString()).run(None, inputs)[0]
      print("got:", y.ravel().tolist())

  - op: onnx:ReduceMax
    also: ['onnx:ReduceMin']
    reason: The maximum of no booleans is refused. The standard gives the type's least value.
    kinds: [error]
    dtypes: [bool]
    when: data.size == 0
    counterexample:
      op: onnx:ReduceMax
      attrs: {}
      inputs:
      - stype: default
        dtype: bool
        shape: [0]
        data: []
    snippet: |
      import numpy as np, onnx, onnxruntime
      model = onnx.parser.parse_model("""<ir_version: 9, opset_import: ["": 20]>
          g (bool[0] x0) => (bool[?] y0)
          { y0 = ReduceMax(x0) }""")
      inputs = {"x0": np.zeros((0,), np.bool_)}
      print("expected: [False]", flush=True)
      y = onnxruntime.InferenceSession(model.SerializeToString()).run(None, inputs)[0]
      print("got:", y.ravel().tolist())

  - op: onnx:Slice
    reason: With a negative step, the largest end stands for the start of the axis. The standard clamps it to the
      last element, which leaves nothing.
    kinds: [storage]
    when: steps != None and min(steps) < 0 and max(ends) >= 2**31 - 1
    counterexample:
      op: onnx:Slice
      attrs:
        axes: [0]
        steps: [-1]
        starts: [1]
        ends: [9223372036854775807]
      inputs:
      - stype: default
        dtype: float32
        shape: [2]
        data: [1.0, 2.0]
    snippet: |
      import numpy as np, onnx, onnxruntime
      model = onnx.parser.parse_model("""<ir_version: 7, opset_import: ["": 13]>
          g (float[2] x0) => (float[?] y0)
          <int64[1] x1 = {1}, int64[1] x2 = {9223372036854775807}, int64[1] x3 = {0}, int64[1] x4 = {-1}>
          { y0 = Slice(x0, x1, x2, x3, x4) }""")
      inputs = {"x0": np.array([1.0, 2.0], np.float32)}
      print("expected: []", flush=True)
      y = onnxruntime.InferenceSession(model.SerializeToString()).run(None, inputs)[0]
      print("got:", y.ravel().tolist())

  - op: onnx:Unique
    reason: Unique along an axis ends the process if another axis is empty.
    kinds: [crash, error, storage]
    when: axis != None and X.size == 0
    counterexample:
      op: onnx:Unique
      attrs: {axis: 0}
      inputs:
      - stype: default
        dtype: float32
        shape: [1, 0]
        data: []
    snippet: |
      import numpy as np, onnx, onnxruntime
      model = onnx.parser.parse_model("""<ir_version: 14, opset_import: ["": 28]>
          g (float[1, 0] x0) => (float[?, ?] y0)
          { y0 = Unique<axis = 0>(x0) }""")
      inputs = {"x0": np.zeros((1, 0), np.float32)}
      print("expected: (1, 0)", flush=True)
      y = onnxruntime.InferenceSession(model.SerializeToString()).run(None, inputs)[0]
      print("got:", y.shape)

  - op: onnx:Where
    reason: Where turns a −0 of its first choice into +0, unlike the `numpy.where` that defines it.
    kinds: [value]
    dtypes: [float32, float64, float16]
    when: X.has_zero or Y.has_zero
    counterexample:
      op: onnx:Where
      attrs: {}
      inputs:
      - stype: default
        dtype: bool
        shape: [1]
        data: [true]
      - stype: default
        dtype: float32
        shape: [1]
        data: [-0.0]
      - stype: default
        dtype: float32
        shape: [1]
        data: [3.0]
    snippet: |
      import numpy as np, onnx, onnxruntime
      model = onnx.parser.parse_model("""<ir_version: 8, opset_import: ["": 16]>
          g (bool[1] x0, float[1] x1, float[1] x2) => (float[?] y0)
          { y0 = Where(x0, x1, x2) }""")
      inputs = {
          "x0": np.array([True], np.bool_),
          "x1": np.array([-0.0], np.float32),
          "x2": np.array([3.0], np.float32),
      }
      print("expected: [-0.0]", flush=True)
      y = onnxruntime.InferenceSession(model.SerializeToString()).run(None, inputs)[0]
      print("got:", y.ravel().tolist())

  - op: onnx:Shrink
    reason: Shrink computes in float32, whatever the type.
    kinds: [value]
    dtypes: [float64, int32, int64, uint32, uint64]
    when: dtype == 'float64' or max(input.max, -input.min) + abs(bias) > 2**24 or lambd > 2**24
    counterexample:
      op: onnx:Shrink
      attrs: {lambd: 1}
      inputs:
      - stype: default
        dtype: int32
        shape: [1]
        data: [16777217]
    snippet: |
      import numpy as np, onnx, onnxruntime
      model = onnx.parser.parse_model("""<ir_version: 7, opset_import: ["": 13]>
          g (int32[1] x0) => (int32[?] y0)
          { y0 = Shrink<lambd = 1.0>(x0) }""")
      inputs = {"x0": np.array([16777217], np.int32)}
      print("expected: [16777217]", flush=True)
      y = onnxruntime.InferenceSession(model.SerializeToString()).run(None, inputs)[0]
      print("got:", y.ravel().tolist())

  - op: onnx:LRN
    reason: LRN keeps one running sum over the channels, so a large value spoils channels outside its window.
    kinds: [value]
    when: X.shape[1] > 1 and (X.shape[1] > 16 or not X.finite or max(X.max, -X.min) > 8 or bias < 1 or alpha > 0.01)
    counterexample:
      op: onnx:LRN
      attrs: {size: 1, alpha: 1.0}
      inputs:
      - stype: default
        dtype: float32
        shape: [1, 3, 1, 1]
        data: [10000000000.0, 1.0, 2.0]
    snippet: |
      import numpy as np, onnx, onnxruntime
      model = onnx.parser.parse_model("""<ir_version: 7, opset_import: ["": 13]>
          g (float[1, 3, 1, 1] x0) => (float[?, ?, ?, ?] y0)
          { y0 = LRN<size = 1, alpha = 1.0>(x0) }""")
      inputs = {"x0": np.array([10000000000.0, 1.0, 2.0], np.float32).reshape(1, 3, 1, 1)}
      print("expected: [0.595, 0.598]", flush=True)
      y = onnxruntime.InferenceSession(model.SerializeToString()).run(None, inputs)[0]
      print("got:", y.ravel()[1:].astype(float).round(3).tolist())

  - op: onnx:Einsum
    reason: An equation without `->` is refused if its result has an upper-case label.
    kinds: [error]
    when: '''->'' not in equation and any(label in equation for label in ''ABCDEFGHIJKLMNOPQRSTUVWXYZ'')'
    counterexample:
      op: onnx:Einsum
      attrs: {equation: 'ak,kB'}
      inputs:
      - stype: default
        dtype: float32
        shape: [1, 2]
        data: [1.0, 2.0]
      - stype: default
        dtype: float32
        shape: [2, 1]
        data: [1.0, 2.0]
    snippet: |
      import numpy as np, onnx, onnxruntime
      model = onnx.parser.parse_model("""<ir_version: 14, opset_import: ["": 28]>
          g (float[1, 2] x0, float[2, 1] x1) => (float[?, ?] y0)
          { y0 = Einsum<equation = "ak,kB">(x0, x1) }""")
      inputs = {"x0": np.array([[1.0, 2.0]], np.float32), "x1": np.array([[1.0], [2.0]], np.float32)}
      print("expected: [5.0]", flush=True)
      y = onnxruntime.InferenceSession(model.SerializeToString()).run(None, inputs)[0]
      print("got:", y.ravel().tolist())

  - op: onnx:MaxPool
    also: ['onnx:AveragePool', 'onnx:LpPool']
    reason: With `SAME_UPPER` or `SAME_LOWER`, a pool's padding ignores the dilations, and the result is too short.
    kinds: [storage, value, error]
    when: auto_pad in ('SAME_UPPER', 'SAME_LOWER') and dilations != None and max(dilations) > 1
    counterexample:
      op: onnx:MaxPool
      attrs:
        auto_pad: SAME_UPPER
        kernel_shape: [2]
        dilations: [2]
      inputs:
      - stype: default
        dtype: float32
        shape: [1, 1, 4]
        data: [1.0, 2.0, 3.0, 4.0]
    snippet: |
      import numpy as np, onnx, onnxruntime
      model = onnx.parser.parse_model("""<ir_version: 10, opset_import: ["": 22]>
          g (float[1, 1, 4] x0) => (float[?, ?, ?] y0)
          { y0 = MaxPool<auto_pad = "SAME_UPPER", kernel_shape = [2], dilations = [2]>(x0) }""")
      inputs = {"x0": np.array([1.0, 2.0, 3.0, 4.0], np.float32).reshape(1, 1, 4)}
      print("expected: [2.0, 3.0, 4.0, 3.0]", flush=True)
      y = onnxruntime.InferenceSession(model.SerializeToString()).run(None, inputs)[0]
      print("got:", y.ravel().tolist())

  - op: onnx:MaxPool
    also: ['onnx:GlobalMaxPool']
    reason: The maximum of a window of −∞ is the least finite number.
    kinds: [value]
    when: not X.finite
    counterexample:
      op: onnx:MaxPool
      attrs:
        kernel_shape: [2]
      inputs:
      - stype: default
        dtype: float32
        shape: [1, 1, 2]
        data: [-inf, -inf]
    snippet: |
      import numpy as np, onnx, onnxruntime
      model = onnx.parser.parse_model("""<ir_version: 10, opset_import: ["": 22]>
          g (float[1, 1, 2] x0) => (float[?, ?, ?] y0)
          { y0 = MaxPool<kernel_shape = [2]>(x0) }""")
      inputs = {"x0": np.array([-np.inf, -np.inf], np.float32).reshape(1, 1, 2)}
      print("expected: [-inf]", flush=True)
      y = onnxruntime.InferenceSession(model.SerializeToString()).run(None, inputs)[0]
      print("got:", y.ravel().tolist())

  - op: onnx:ConvTranspose
    reason: With `SAME_UPPER` or `SAME_LOWER` and a stride beyond the kernel, the result is shorter than the input
      times the stride, which the standard demands.
    kinds: [storage]
    when: auto_pad in ('SAME_UPPER', 'SAME_LOWER') and strides != None and max(strides) > 1
    counterexample:
      op: onnx:ConvTranspose
      attrs:
        auto_pad: SAME_UPPER
        strides: [2]
      inputs:
      - stype: default
        dtype: float32
        shape: [1, 1, 2]
        data: [1.0, 2.0]
      - stype: default
        dtype: float32
        shape: [1, 1, 1]
        data: [1.0]
      - null
    snippet: |
      import numpy as np, onnx, onnxruntime
      model = onnx.parser.parse_model("""<ir_version: 10, opset_import: ["": 22]>
          g (float[1, 1, 2] x0, float[1, 1, 1] x1) => (float[?, ?, ?] y0)
          { y0 = ConvTranspose<auto_pad = "SAME_UPPER", strides = [2]>(x0, x1) }""")
      inputs = {
          "x0": np.array([1.0, 2.0], np.float32).reshape(1, 1, 2),
          "x1": np.array([1.0], np.float32).reshape(1, 1, 1),
      }
      print("expected: (1, 1, 4)", flush=True)
      y = onnxruntime.InferenceSession(model.SerializeToString()).run(None, inputs)[0]
      print("got:", y.shape)

  - op: onnx:Resize
    reason: With a `keep_aspect_ratio_policy`, negative `axes` are not resized.
    kinds: [storage, error, value]
    when: keep_aspect_ratio_policy != 'stretch' and axes != None and min(axes) < 0
    counterexample:
      op: onnx:Resize
      attrs:
        axes: [-2, -1]
        sizes: [4, 6]
        keep_aspect_ratio_policy: not_larger
      inputs:
      - stype: default
        dtype: float32
        shape: [2, 2]
        data: [1.0, 2.0, 3.0, 4.0]
    snippet: |
      import numpy as np, onnx, onnxruntime
      model = onnx.parser.parse_model("""<ir_version: 9, opset_import: ["": 19]>
          g (float[2, 2] x0) => (float[?, ?] y0)
          <int64[2] x3 = {4, 6}>
          { y0 = Resize<axes = [-2, -1], keep_aspect_ratio_policy = "not_larger">(x0, "", "", x3) }""")
      inputs = {"x0": np.array([[1.0, 2.0], [3.0, 4.0]], np.float32)}
      print("expected: (4, 4)", flush=True)
      y = onnxruntime.InferenceSession(model.SerializeToString()).run(None, inputs)[0]
      print("got:", y.shape)

  - op: onnx:Pad
    reason: The mode `wrap` is refused for a tensor without elements, though the padded axis has some.
    kinds: [error]
    when: mode == 'wrap' and data.size == 0
    counterexample:
      op: onnx:Pad
      attrs:
        mode: wrap
        pads: [0, 1, 0, 0]
      inputs:
      - stype: default
        dtype: float32
        shape: [0, 2]
        data: []
      - null
    snippet: |
      import numpy as np, onnx, onnxruntime
      model = onnx.parser.parse_model("""<ir_version: 13, opset_import: ["": 25]>
          g (float[0, 2] x0) => (float[?, ?] y0)
          <int64[4] x1 = {0, 1, 0, 0}>
          { y0 = Pad<mode = "wrap">(x0, x1) }""")
      inputs = {"x0": np.zeros((0, 2), np.float32)}
      print("expected: (0, 3)", flush=True)
      y = onnxruntime.InferenceSession(model.SerializeToString()).run(None, inputs)[0]
      print("got:", y.shape)

  - op: onnx:QLinearMatMul
    also: ['onnx:MatMulInteger']
    reason: A quantized product over an empty axis never writes its result.
    kinds: [value, memory]
    when: inputs[0].shape[-1] == 0
    counterexample:
      op: onnx:QLinearMatMul
      attrs: {}
      inputs:
      - stype: default
        dtype: uint8
        shape: [2, 0]
        data: []
      - stype: default
        dtype: float32
        shape: []
        data: [1.0]
      - stype: default
        dtype: uint8
        shape: []
        data: [0]
      - stype: default
        dtype: uint8
        shape: [0, 2]
        data: []
      - stype: default
        dtype: float32
        shape: []
        data: [1.0]
      - stype: default
        dtype: uint8
        shape: []
        data: [0]
      - stype: default
        dtype: float32
        shape: []
        data: [1.0]
      - stype: default
        dtype: uint8
        shape: []
        data: [7]
    snippet: |
      import numpy as np, onnx, onnxruntime
      model = onnx.parser.parse_model("""<ir_version: 10, opset_import: ["": 21]>
          g (uint8[2, 0] x0, float x1, uint8 x2, uint8[0, 2] x3, float x4, uint8 x5, float x6, uint8 x7) => (uint8[?, ?] y0)
          { y0 = QLinearMatMul(x0, x1, x2, x3, x4, x5, x6, x7) }""")
      inputs = {
          "x0": np.zeros((2, 0), np.uint8),
          "x1": np.array(1.0, np.float32),
          "x2": np.array(0, np.uint8),
          "x3": np.zeros((0, 2), np.uint8),
          "x4": np.array(1.0, np.float32),
          "x5": np.array(0, np.uint8),
          "x6": np.array(1.0, np.float32),
          "x7": np.array(7, np.uint8),
      }
      print("expected: all are the zero point", flush=True)
      y = onnxruntime.InferenceSession(model.SerializeToString()).run(None, inputs)[0]
      print("got:", "all are the zero point" if (y == 7).all() else "other values")

  - op: onnx:RMSNormalization
    reason: A scale of another type than the data's does not load, though the standard gives it a type of its own.
    kinds: [error]
    when: scale.dtype != X.dtype
    counterexample:
      op: onnx:RMSNormalization
      attrs: {epsilon: 0.0}
      inputs:
      - stype: default
        dtype: float16
        shape: [1, 2]
        data: [1.0, 1.0]
      - stype: default
        dtype: float32
        shape: [2]
        data: [1.0, 2.0]
    snippet: |
      import numpy as np, onnx, onnxruntime
      model = onnx.parser.parse_model("""<ir_version: 11, opset_import: ["": 23]>
          g (float16[1, 2] x0, float[2] x1) => (float[?, ?] y0)
          { y0 = RMSNormalization<epsilon = 0.0>(x0, x1) }""")
      inputs = {"x0": np.array([[1.0, 1.0]], np.float16), "x1": np.array([1.0, 2.0], np.float32)}
      print("expected: [1.0, 2.0]", flush=True)
      y = onnxruntime.InferenceSession(model.SerializeToString()).run(None, inputs)[0]
      print("got:", y.ravel().tolist())

  - op: onnx:GroupNormalization
    reason: The variance is the mean square less the squared mean, which cancels. The standard's function body has
      this formula, so its reference evaluator shares the fault.
    kinds: [value]
    counterexample:
      op: onnx:GroupNormalization
      attrs: {num_groups: 1}
      inputs:
      - stype: default
        dtype: float32
        shape: [1, 1, 2]
        data: [10000.0, 10001.0]
      - stype: default
        dtype: float32
        shape: [1]
        data: [1.0]
      - stype: default
        dtype: float32
        shape: [1]
        data: [0.0]
    snippet: |
      import numpy as np, onnx, onnxruntime
      model = onnx.parser.parse_model("""<ir_version: 10, opset_import: ["": 21]>
          g (float[1, 1, 2] x0, float[1] x1, float[1] x2) => (float[?, ?, ?] y0)
          { y0 = GroupNormalization<num_groups = 1>(x0, x1, x2) }""")
      inputs = {
          "x0": np.array([10000.0, 10001.0], np.float32).reshape(1, 1, 2),
          "x1": np.array([1.0], np.float32),
          "x2": np.array([0.0], np.float32),
      }
      print("expected: [-1.0, 1.0]", flush=True)
      y = onnxruntime.InferenceSession(model.SerializeToString()).run(None, inputs)[0]
      print("got:", y.ravel().astype(float).round(3).tolist())

  - op: onnx:SoftmaxCrossEntropyLoss
    also: ['onnx:Attention', 'onnx:GroupNormalization']
    reason: An empty batch is refused, since the standard's function bodies reshape it with a length of −1.
    kinds: [error]
    when: any(one.size == 0 for one in inputs)
    counterexample:
      op: onnx:SoftmaxCrossEntropyLoss
      attrs: {reduction: none}
      inputs:
      - stype: default
        dtype: float32
        shape: [0, 2]
        data: []
      - stype: default
        dtype: int64
        shape: [0]
        data: []
      - null
    snippet: |
      import numpy as np, onnx, onnxruntime
      model = onnx.parser.parse_model("""<ir_version: 7, opset_import: ["": 13]>
          g (float[0, 2] x0, int64[0] x1) => (float[?] y0)
          { y0 = SoftmaxCrossEntropyLoss<reduction = "none">(x0, x1) }""")
      inputs = {"x0": np.zeros((0, 2), np.float32), "x1": np.zeros((0,), np.int64)}
      print("expected: (0,)", flush=True)
      y = onnxruntime.InferenceSession(model.SerializeToString()).run(None, inputs)[0]
      print("got:", y.shape)

  - op: onnx:AveragePool
    also: ['onnx:MaxPool', 'onnx:LpPool']
    reason: With `VALID` and `ceil_mode`, a pool adds a window that overhangs the input. The standard's formula
      for `VALID` has none.
    kinds: [storage]
    when: auto_pad == 'VALID' and ceil_mode
    counterexample:
      op: onnx:AveragePool
      attrs:
        auto_pad: VALID
        ceil_mode: true
        kernel_shape: [2]
        strides: [2]
      inputs:
      - stype: default
        dtype: float32
        shape: [1, 1, 3]
        data: [1.0, 2.0, 3.0]
    snippet: |
      import numpy as np, onnx, onnxruntime
      model = onnx.parser.parse_model("""<ir_version: 10, opset_import: ["": 22]>
          g (float[1, 1, 3] x0) => (float[?, ?, ?] y0)
          { y0 = AveragePool<auto_pad = "VALID", ceil_mode = 1, kernel_shape = [2], strides = [2]>(x0) }""")
      inputs = {"x0": np.array([1.0, 2.0, 3.0], np.float32).reshape(1, 1, 3)}
      print("expected: [1.5]", flush=True)
      y = onnxruntime.InferenceSession(model.SerializeToString()).run(None, inputs)[0]
      print("got:", y.ravel().tolist())

  - op: onnx:MaxPool
    also: ['onnx:AveragePool']
    reason: '`SAME_UPPER` with a stride beyond the window can be refused, for a padding that the runtime itself
      made negative.'
    kinds: [error]
    when: auto_pad in ('SAME_UPPER', 'SAME_LOWER') and strides != None and any(strides[at] > kernel_shape[at] for
      at in range(len(strides)))
    counterexample:
      op: onnx:MaxPool
      attrs:
        auto_pad: SAME_UPPER
        kernel_shape: [1, 1, 1]
        strides: [2, 2, 2]
      inputs:
      - stype: default
        dtype: float32
        shape: [1, 1, 1, 1, 2]
        data: [1.0, 2.0]
    snippet: |
      import numpy as np, onnx, onnxruntime
      model = onnx.parser.parse_model("""<ir_version: 10, opset_import: ["": 22]>
          g (float[1, 1, 1, 1, 2] x0) => (float[?, ?, ?, ?, ?] y0)
          { y0 = MaxPool<auto_pad = "SAME_UPPER", kernel_shape = [1, 1, 1], strides = [2, 2, 2]>(x0) }""")
      inputs = {"x0": np.array([1.0, 2.0], np.float32).reshape(1, 1, 1, 1, 2)}
      print("expected: [1.0]", flush=True)
      y = onnxruntime.InferenceSession(model.SerializeToString()).run(None, inputs)[0]
      print("got:", y.ravel().tolist())

  - op: onnx:LogSoftmax
    also: ['onnx:SoftmaxCrossEntropyLoss']
    reason: In float64, a NaN makes the other results of its row +46.05, which no logarithm of a probability can
      be.
    kinds: [value]
    dtypes: [float64]
    when: not inputs[0].finite
    counterexample:
      op: onnx:LogSoftmax
      attrs: {}
      inputs:
      - stype: default
        dtype: float64
        shape: [2]
        data: [1.0, nan]
    snippet: |
      import numpy as np, onnx, onnxruntime
      model = onnx.parser.parse_model("""<ir_version: 7, opset_import: ["": 13]>
          g (double[2] x0) => (double[?] y0)
          { y0 = LogSoftmax(x0) }""")
      inputs = {"x0": np.array([1.0, np.nan], np.float64)}
      print("expected: [nan, nan]", flush=True)
      y = onnxruntime.InferenceSession(model.SerializeToString()).run(None, inputs)[0]
      print("got:", y.round(2).tolist())

  - op: onnx:DequantizeLinear
    reason: int32 with a float16 scale does not load if `output_dtype` is stated.
    kinds: [error]
    dtypes: [float16]
    when: output_dtype != None
    counterexample:
      op: onnx:DequantizeLinear
      attrs: {output_dtype: float16}
      inputs:
      - stype: default
        dtype: int32
        shape: [1]
        data: [1]
      - stype: default
        dtype: float16
        shape: []
        data: [2.0]
      - null
    snippet: |
      import numpy as np, onnx, onnxruntime
      model = onnx.parser.parse_model("""<ir_version: 14, opset_import: ["": 28]>
          g (int32[1] x0, float16 x1) => (float16[?] y0)
          { y0 = DequantizeLinear<output_dtype = 10>(x0, x1) }""")
      inputs = {"x0": np.array([1], np.int32), "x1": np.array(2.0, np.float16)}
      print("expected: [2.0]", flush=True)
      y = onnxruntime.InferenceSession(model.SerializeToString()).run(None, inputs)[0]
      print("got:", y.ravel().tolist())

  - op: onnx:QuantizeLinear
    reason: Without saturation, a number from 61,440 to 65,536 becomes NaN in float8_e5m2. The standard's table
      says infinity.
    kinds: [value]
    when: outputs[0].dtype == 'float8_e5m2' and not saturate
    counterexample:
      op: onnx:QuantizeLinear
      attrs: {output_dtype: float8_e5m2, saturate: false}
      inputs:
      - stype: default
        dtype: float32
        shape: [1]
        data: [62000.0]
      - stype: default
        dtype: float32
        shape: []
        data: [1.0]
      - null

  - op: onnx:Resize
    reason: A nearest crop can read the input's edge where the standard wants `extrapolation_value`.
    kinds: [value]
    when: mode == 'nearest' and coordinate_transformation_mode == 'tf_crop_and_resize' and X.ndim > 2
    counterexample:
      op: onnx:Resize
      attrs:
        coordinate_transformation_mode: tf_crop_and_resize
        extrapolation_value: 9.0
        axes: [2, 3, 4]
        roi: [-0.25, 0.5, -0.25, 0.625, 1.5, 0.625]
        sizes: [2, 2, 2]
      inputs:
      - stype: default
        dtype: float32
        shape: [1, 1, 1, 2, 1]
        data: [1.0, 2.0]
    snippet: |
      import numpy as np, onnx, onnxruntime
      model = onnx.parser.parse_model("""<ir_version: 9, opset_import: ["": 19]>
          g (float[1, 1, 1, 2, 1] x0) => (float[?, ?, ?, ?, ?] y0)
          <float[6] x1 = {-0.25, 0.5, -0.25, 0.625, 1.5, 0.625}, int64[3] x3 = {2, 2, 2}>
          { y0 = Resize<coordinate_transformation_mode = "tf_crop_and_resize", extrapolation_value = 9.0, axes = [2, 3, 4]>(x0, x1, "", x3) }""")
      inputs = {"x0": np.array([1.0, 2.0], np.float32).reshape(1, 1, 1, 2, 1)}
      print("expected: [1.0, 1.0, 9.0, 9.0, 1.0, 1.0, 9.0, 9.0]", flush=True)
      y = onnxruntime.InferenceSession(model.SerializeToString()).run(None, inputs)[0]
      print("got:", y.ravel().tolist())

  - op: onnx:Cos
    also: ['onnx:Sin']
    reason: In float64, the sine and the cosine lose their relative accuracy near their zeros.
    kinds: [value]
    dtypes: [float64]
    when: max(input.max, -input.min) > 0.78
    counterexample:
      op: onnx:Cos
      attrs: {}
      inputs:
      - stype: default
        dtype: float64
        shape: [2]
        data: [1.0, 1.5707963267948966]
    snippet: |
      import numpy as np, onnx, onnxruntime
      model = onnx.parser.parse_model("""<ir_version: 10, opset_import: ["": 22]>
          g (double[2] x0) => (double[?] y0)
          { y0 = Cos(x0) }""")
      inputs = {"x0": np.array([1.0, 1.5707963267948966], np.float64)}
      print("expected: 6.12e-17", flush=True)
      y = onnxruntime.InferenceSession(model.SerializeToString()).run(None, inputs)[0]
      print("got:", f"{y[1]:.3g}")
