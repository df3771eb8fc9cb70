# Bugs in the reference evaluator of onnx 1.24.0. Each snippet shows one without opconform.
format: 1
failures:
  - op: onnx:OneHot
    reason: An index that is no whole number turns nothing on. The standard casts it to int64 first.
    kinds: [value]
    when: not indices.whole
    counterexample:
      op: onnx:OneHot
      attrs: {depth: 3}
      inputs:
      - stype: default
        dtype: float32
        shape: [1]
        data: [0.5]
      - stype: default
        dtype: float32
        shape: [2]
        data: [0.0, 1.0]
    snippet: |
      import numpy as np, onnx.reference
      model = onnx.parser.parse_model("""<ir_version: 14, opset_import: ["": 28]>
          g (float[1] x0, float[2] x2) => (float[?, ?] y0)
          <int64 x1 = {3}>
          { y0 = OneHot(x0, x1, x2) }""")
      inputs = {"x0": np.array([0.5], np.float32), "x2": np.array([0.0, 1.0], np.float32)}
      print("expected: [1.0, 0.0, 0.0]", flush=True)
      y = onnx.reference.ReferenceEvaluator(model).run(None, inputs)[0]
      print("got:", y.ravel().tolist())

  - op: onnx:ReduceLogSumExp
    reason: A tensor of rank 0 raises TypeError, though the standard calls it valid.
    kinds: [error]
    when: data.ndim == 0
    counterexample:
      op: onnx:ReduceLogSumExp
      attrs: {}
      inputs:
      - stype: default
        dtype: float32
        shape: []
        data: [1.0]
    snippet: |
      import numpy as np, onnx.reference
      model = onnx.parser.parse_model("""<ir_version: 14, opset_import: ["": 28]>
          g (float x0) => (float y0)
          { y0 = ReduceLogSumExp(x0) }""")
      inputs = {"x0": np.array(1.0, np.float32)}
      print("expected: [1.0]", flush=True)
      y = onnx.reference.ReferenceEvaluator(model).run(None, inputs)[0]
      print("got:", y.ravel().tolist())

  - op: onnx:Slice
    reason: With a negative step, a start before the axis gives nothing. The standard clamps it to the first element.
    kinds: [storage]
    when: steps != None and min(steps) < 0 and min(starts) < 0
    counterexample:
      op: onnx:Slice
      attrs:
        axes: [0]
        steps: [-1]
        starts: [-4]
        ends: [-9223372036854775808]
      inputs:
      - stype: default
        dtype: float32
        shape: [2]
        data: [1.0, 2.0]
    snippet: |
      import numpy as np, onnx.reference
      model = onnx.parser.parse_model("""<ir_version: 7, opset_import: ["": 13]>
          g (float[2] x0) => (float[?] y0)
          <int64[1] x1 = {-4}, int64[1] x2 = {-9223372036854775808}, int64[1] x3 = {0}, int64[1] x4 = {-1}>
          { y0 = Slice(x0, x1, x2, x3, x4) }""")
      inputs = {"x0": np.array([1.0, 2.0], np.float32)}
      print("expected: [1.0]", flush=True)
      y = onnx.reference.ReferenceEvaluator(model).run(None, inputs)[0]
      print("got:", y.ravel().tolist())

  - op: onnx:QuantizeLinear
    reason: A quotient past the range of int32 wraps before it saturates.
    kinds: [value]
    when: max(x.max, -x.min) >= 2e9 * y_scale.min
    counterexample:
      op: onnx:QuantizeLinear
      attrs: {}
      inputs:
      - stype: default
        dtype: float32
        shape: [1]
        data: [10000000000.0]
      - stype: default
        dtype: float32
        shape: []
        data: [1.0]
      - stype: default
        dtype: int8
        shape: []
        data: [0]
    snippet: |
      import numpy as np, onnx.reference
      model = onnx.parser.parse_model("""<ir_version: 14, opset_import: ["": 28]>
          g (float[1] x0, float x1, int8 x2) => (int8[?] y0)
          { y0 = QuantizeLinear(x0, x1, x2) }""")
      inputs = {
          "x0": np.array([10000000000.0], np.float32),
          "x1": np.array(1.0, np.float32),
          "x2": np.array(0, np.int8),
      }
      print("expected: [127]", flush=True)
      y = onnx.reference.ReferenceEvaluator(model).run(None, inputs)[0]
      print("got:", y.ravel().tolist())

  - op: onnx:MatMulInteger
    reason: A zero point for each row of A is subtracted from its columns.
    kinds: [value, error]
    when: a_zero_point != None and a_zero_point.ndim == 1 and a_zero_point.size > 1
    counterexample:
      op: onnx:MatMulInteger
      attrs: {}
      inputs:
      - stype: default
        dtype: uint8
        shape: [2, 2]
        data: [2, 2, 3, 3]
      - stype: default
        dtype: uint8
        shape: [2, 1]
        data: [1, 1]
      - stype: default
        dtype: uint8
        shape: [2]
        data: [1, 2]
      - null
    snippet: |
      import numpy as np, onnx.reference
      model = onnx.parser.parse_model("""<ir_version: 7, opset_import: ["": 13]>
          g (uint8[2, 2] x0, uint8[2, 1] x1, uint8[2] x2) => (int32[?, ?] y0)
          { y0 = MatMulInteger(x0, x1, x2) }""")
      inputs = {
          "x0": np.array([[2, 2], [3, 3]], np.uint8),
          "x1": np.array([[1], [1]], np.uint8),
          "x2": np.array([1, 2], np.uint8),
      }
      print("expected: [2, 2]", flush=True)
      y = onnx.reference.ReferenceEvaluator(model).run(None, inputs)[0]
      print("got:", y.ravel().tolist())

  - op: onnx:GroupNormalization
    reason: The variance is the mean square less the squared mean, which cancels. The standard's function body has
      this formula.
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

  - op: onnx:SoftmaxCrossEntropyLoss
    also: ['onnx:Attention']
    reason: An empty batch raises ValueError, since it is reshaped with a length of −1.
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
      import numpy as np, onnx.reference
      model = onnx.parser.parse_model("""<ir_version: 7, opset_import: ["": 13]>
          g (float[0, 2] x0, int64[0] x1) => (float[?] y0)
          { y0 = SoftmaxCrossEntropyLoss<reduction = "none">(x0, x1) }""")
      inputs = {"x0": np.zeros((0, 2), np.float32), "x1": np.zeros((0,), np.int64)}
      print("expected: (0,)", flush=True)
      y = onnx.reference.ReferenceEvaluator(model).run(None, inputs)[0]
      print("got:", y.shape)
