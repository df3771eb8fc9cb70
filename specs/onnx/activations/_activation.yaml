inputs: {X: {}}
outputs: {Y: {}}
shapes:
  - {X: "*s", Y: "*s"}
workloads:
  feature-map: {inputs: {X: {shape: [8, 64, 56, 56]}}}
