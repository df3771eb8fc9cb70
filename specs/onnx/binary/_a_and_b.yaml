# Two tensors under these names, element by element, with their shapes broadcast as in NumPy.
inputs: {A: {}, B: {}}
outputs: {C: {}}
shapes:
  - {A: "*s", B: "*s", C: "*s"}
  - {A: "*s n", B: "n", C: "*s n"}
  - {A: "n", B: "*s n", C: "*s n"}
  - {A: "*s n", B: "*s 1", C: "*s n"}
  - {A: "*s", B: "", C: "*s"}
  - {A: "", B: "*s", C: "*s"}
  - {A: "m 1", B: "1 n", C: "m n"}
  - {A: "m 1 n", B: "m k n", C: "m k n"}
  - {A: "j k m n", B: "1 k 1 1", C: "j k m n"}
  - {A: "j 1 m 1", B: "k 1 n", C: "j k m n"}
  - {A: "*a", B: "*b", C: "*broadcast(a, b)", drawn: false}
workloads:
  row:
    inputs: {A: {shape: [8, 512, 768]}, B: {shape: [768]}}
