opset: 16
summary: X where the condition holds and Y elsewhere, all three broadcast.
reference: opconform_reference.onnx.elementwise:where
dtypes: {T: [floats, all_integers, bool]}
inputs: {condition: {dtype: bool}, X: {}, Y: {}}
shapes:
  - {condition: "*s", X: "*s", Y: "*s", output: "*s"}
  - {condition: "*s", X: "*s", Y: "", output: "*s"}
  - {condition: "*s", X: "", Y: "", output: "*s"}
  - {condition: "", X: "*s", Y: "*s", output: "*s"}
  - {condition: "n", X: "", Y: "*s n", output: "*s n"}
  - {condition: "m 1", X: "n", Y: "k 1 1", output: "k m n"}
  - {condition: "j 1 m n", X: "j k m n", Y: "1", output: "j k m n"}
  - {condition: "*a", X: "*b", Y: "*c", output: "*broadcast(a, b, c)", drawn: false}
accuracy: {exact: true, signed_zeros: true}
examples:
  - inputs: {condition: [1, 0], X: [[1, 2], [3, 4]], Y: 9}
    outputs: {output: [[1, 9], [3, 9]]}
workloads:
  mask:
    inputs: {condition: {shape: [1, 1, 512, 512]}, X: {shape: [1, 12, 512, 512]}, Y: {shape: []}}
