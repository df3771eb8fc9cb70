opset: 22
inputs: {X: {doc: "(batch, channels, *spatial)"}}
outputs: {Y: {}}
shapes:
  - {X: "n c height width", Y: "n c 1 1"}
  - {X: "n c width", Y: "n c 1"}
  - {X: "n c depth height width", Y: "n c 1 1 1"}
  - {X: "n c *s", Y: "n c *((1,)*len(s))", drawn: false}
requires:
  - {holds: "prod(X.shape[2:]) > 0", error: a spatial axis cannot be empty}
workloads:
  resnet-50: {inputs: {X: {shape: [32, 2048, 7, 7]}}}
