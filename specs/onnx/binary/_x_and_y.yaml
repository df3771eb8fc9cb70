# Two tensors under these names, element by element, with their shapes broadcast as in NumPy.
inputs: {X: {}, Y: {}}
outputs: {Z: {}}
shapes:
  - {X: "*s", Y: "*s", Z: "*s"}
  - {X: "*s n", Y: "n", Z: "*s n"}
  - {X: "n", Y: "*s n", Z: "*s n"}
  - {X: "*s n", Y: "*s 1", Z: "*s n"}
  - {X: "*s", Y: "", Z: "*s"}
  - {X: "", Y: "*s", Z: "*s"}
  - {X: "m 1", Y: "1 n", Z: "m n"}
  - {X: "m 1 n", Y: "m k n", Z: "m k n"}
  - {X: "j k m n", Y: "1 k 1 1", Z: "j k m n"}
  - {X: "j 1 m 1", Y: "k 1 n", Z: "j k m n"}
  - {X: "*a", Y: "*b", Z: "*broadcast(a, b)", drawn: false}
workloads:
  row:
    inputs: {X: {shape: [8, 512, 768]}, Y: {shape: [768]}}
