opset: 23
summary: Rotate pairs of each head's elements by angles whose cosines and sines are given for each position.
description: A pair is two neighbours if `interleaved`, and otherwise one element from each half. A 16-bit kernel may round each product.
reference: opconform_reference.onnx.attention:rotary_embedding
dtypes: {T: [float32, float16, bfloat16]}
inputs:
  X: {doc: "(batch, heads, tokens, size) or (batch, tokens, heads · size)"}
  cos_cache: {doc: "(positions, pairs), or (batch, tokens, pairs) without position_ids"}
  sin_cache: {}
  position_ids: {dtype: int64, optional: true, index_into: "cos_cache.shape[0]", in_range: true}
attributes:
  interleaved: {type: bool, default: false}
  num_heads: {type: int, default: ~, among: "[None, None, 1, 3]"}
  rotary_embedding_dim: {type: int, default: 0, among: "[0, 2 * r]", doc: How many of each head's elements are rotated. 0 means all.}
outputs: {Y: {}}
shapes:
  - &usual {X: "b h s (2*r)", cos_cache: "p r", sin_cache: "p r", position_ids: "b s", Y: "*X.shape", when: position_ids}
  - &gathered {<<: *usual, cos_cache: "b s r", sin_cache: "b s r", when: not position_ids}
  - {<<: *usual, X: "b h s (2*r+2*u)", when: position_ids and rotary_embedding_dim}
  - {<<: *gathered, X: "b h s (2*r+2*u)", when: not position_ids and rotary_embedding_dim}
  - {<<: *usual, X: "b s ((num_heads or 1)*2*r)", when: position_ids and num_heads}
  - {<<: *gathered, X: "b s ((num_heads or 1)*2*r)", when: not position_ids and num_heads}
  - {<<: *usual, X: "b s ((num_heads or 1)*2*(r+u))", when: position_ids and num_heads and rotary_embedding_dim}
  - {<<: *gathered, X: "b s ((num_heads or 1)*2*(r+u))", when: not position_ids and num_heads and rotary_embedding_dim}
lengths: {r: [1, ~], h: [1, ~], p: [1, ~], u: [1, 8]}
requires:
  - {holds: "rotary_embedding_dim in (0, 2 * r)", error: the caches must have half as many columns as there are elements to rotate}
  - {holds: "X.ndim == 3 or num_heads in (None, 0, X.shape[1])", error: num_heads must be the number of heads in X}
accuracy: {non_finite: defined}
examples:
  - inputs: {X: [[[[1, 2, 3, 4]]]], cos_cache: [[1, 1], [0, 1]], sin_cache: [[0, 0], [1, 0]], position_ids: [[1]]}
    outputs: {Y: [[[[-3, 2, 1, 4]]]]}
workloads:
  llama:
    inputs:
      X: {shape: [1, 32, 512, 64]}
      cos_cache: {shape: [2048, 32]}
      sin_cache: {shape: [2048, 32]}
      position_ids: {shape: [1, 512], dtype: int64}
  smollm2-prefill:
    tags: [model]
    inputs:
      X: {shape: [1, 9, 2048, 64]}
      cos_cache: {shape: [8192, 32]}
      sin_cache: {shape: [8192, 32]}
      position_ids: {shape: [1, 2048]}
  smollm2-decode:
    tags: [model]
    inputs:
      X: {shape: [8, 9, 1, 64]}
      cos_cache: {shape: [8192, 32]}
      sin_cache: {shape: [8192, 32]}
      position_ids: {shape: [8, 1]}
  smollm2-prefill-bfloat16:
    tags: [bfloat16]
    dtype: bfloat16
    inputs:
      X: {shape: [1, 9, 2048, 64]}
      cos_cache: {shape: [8192, 32]}
      sin_cache: {shape: [8192, 32]}
      position_ids: {shape: [1, 2048]}
