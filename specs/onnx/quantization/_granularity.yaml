opset: 28
attributes:
  axis: {type: int, default: 1, among: "[len(outer), -1 - len(inner)]"}
  block_size: {type: int, default: 0, among: "[0, 0, 2, 3, 32]"}
