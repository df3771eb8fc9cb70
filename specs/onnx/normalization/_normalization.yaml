attributes:
  epsilon: {type: float, default: 0.00001, draw: [0.00001, 0.001, 0.25, 1e-12]}
accuracy: {non_finite: defined}
