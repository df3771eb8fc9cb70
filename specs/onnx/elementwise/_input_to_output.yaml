# One tensor, element by element, under these names.
inputs: {input: {}}
outputs: {output: {}}
shapes:
  - {input: "*s", output: "*s"}
workloads:
  activations:
    inputs: {input: {shape: [8, 512, 768]}}
