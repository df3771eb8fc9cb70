# One tensor, element by element, under these names.
inputs: {X: {}}
outputs: {Y: {}}
shapes:
  - {X: "*s", Y: "*s"}
workloads:
  activations:
    inputs: {X: {shape: [8, 512, 768]}}
