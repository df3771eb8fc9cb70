opset: 13
summary: The matrix product, as `numpy.matmul` has it. Integers wrap around.
reference: opconform_reference.onnx.products:matmul
dtypes: {T: [floats, int32, int64, uint32, uint64]}
inputs: {A: {}, B: {}}
outputs: {Y: {}}
shapes:
  - {A: "m k", B: "k n", Y: "m n"}
  - {A: "*s b m k", B: "*s b k n", Y: "*s b m n"}
  - {A: "*s b m k", B: "k n", Y: "*s b m n"}
  - {A: "m k", B: "*s b k n", Y: "*s b m n"}
  - {A: "a 1 m k", B: "b k n", Y: "a b m n"}
  - {A: "1 b m k", B: "a 1 k n", Y: "a b m n"}
  - {A: "*s m k", B: k, Y: "*s m"}
  - {A: k, B: "*s k n", Y: "*s n"}
  - {A: k, B: k, Y: ""}
  - {A: "*s m k", B: "*t k n", Y: "*broadcast(s, t) m n", drawn: false}
accuracy: {non_finite: defined}
flops: 2 * Y.size * k
examples:
  - {inputs: {A: [[1, 2], [3, 4]], B: [[1], [10]]}, outputs: {Y: [[21], [43]]}}
workloads:
  bert-base: {inputs: {A: {shape: [4, 128, 768]}, B: {shape: [768, 768]}}}
  llama-decode: {inputs: {A: {shape: [1, 1, 2048]}, B: {shape: [2048, 2048]}}}
  smollm2-prefill:
    tags: [model]
    inputs: {A: {shape: [1, 512, 576]}, B: {shape: [576, 1536]}}
  smollm2-decode:
    tags: [model]
    inputs: {A: {shape: [1, 1, 576]}, B: {shape: [576, 1536]}}
