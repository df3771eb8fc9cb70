dtypes: {T: floats, Tind: [int32, int64]}
attributes:
  reduction: {type: choice, choices: [none, sum, mean], default: mean}
  ignore_index: {type: int, default: ~, among: "[None, 0, c - 1, -100, c]"}
lengths: {c: [1, ~]}
assumes:
  - Each target is a class, or is `ignore_index`.
accuracy: {non_finite: defined}
