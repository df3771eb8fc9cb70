opset: 25
summary: Scaled dot-product attention, with masks, windows, shared heads and a cache of keys and values.
description: >-
  A query that sees no key gives zeros. A mask that is shorter than the keys hides the rest. A 16-bit kernel may round
  the scaled queries and keys, the scores and the weights, and each step of the softmax unless `softmax_precision` is wider.
  The root of the scale may be rounded to float32. `V` has the type of `Q`, and a mask is boolean or of that type too.
reference: opconform_reference.onnx.attention:attention
dtypes: {T: floats, U: [floats, bool]}
usual_dtypes: {U: [T, bool]}
inputs:
  Q: {doc: "(batch, heads, queries, size) or (batch, queries, heads · size)"}
  K: {}
  V: {}
  attn_mask: {dtype: U, optional: true, doc: "True where a key is seen, or numbers that are added to the scores."}
  past_key: {optional: true}
  past_value: {optional: true}
  nonpad_kv_seqlen: {dtype: int64, optional: true, doc: How many keys of each sample are no padding.}
attributes:
  is_causal: {type: bool, default: false}
  kv_num_heads: {type: int, default: ~, among: "[None, None, 1, 2, 3]"}
  q_num_heads: {type: int, default: ~, among: "[kv_num_heads and kv_num_heads * g for g in (1, 2, 3)]"}
  scale: {type: float, default: ~, among: "[None, 0.3, 1.0]"}
  softcap: {type: float, default: 0, among: "[0.0, 0.0, 2.0, 30.0]"}
  softmax_precision:
    type: dtype
    choices: [float32, float64, float16, bfloat16]
    default: ~
    among: "[None, None, 'float32']"
  qk_matmul_output_mode: {type: int, default: 0, draw: [0, 1, 2, 3]}
  left_window_size: {type: int, default: -1, among: "[-1, -1, -1, 0, 2, k // 2]"}
  right_window_size: {type: int, default: -1, among: "[-1, -1, -1, 0, 0 if is_causal else 1]"}
outputs:
  Y: {}
  present_key: {optional: true}
  present_value: {optional: true}
  qk_matmul_output: {optional: true}
shapes:
  - &heads
    Q: "b (g*h) q e"
    K: "b h k e"
    V: "b h k f"
    attn_mask: "q (p+k)"
    past_key: "b h p e"
    past_value: "b h p f"
    nonpad_kv_seqlen: b
    Y: "b (g*h) q f"
    present_key: "b h (p+k) e"
    present_value: "b h (p+k) f"
    qk_matmul_output: "b (g*h) q (p+k)"
    when: kv_num_heads is None
  - {<<: *heads, V: "b h k e", past_value: "b h p e", Y: "b (g*h) q e", present_value: "b h (p+k) e", attn_mask: "b 1 q (p+k)"}
  - {<<: *heads, attn_mask: "b (g*h) q (p+k)"}
  - {<<: *heads, attn_mask: "b 1 1 (p+k)"}
  - {<<: *heads, attn_mask: "(g*h) q (p+k-1 if p+k>2 else p+k)"}
  - &flat
    Q: "b q ((q_num_heads or 1)*e)"
    K: "b k ((kv_num_heads or 1)*e)"
    V: "b k ((kv_num_heads or 1)*f)"
    attn_mask: "q (p+k)"
    past_key: "b (kv_num_heads or 1) p e"
    past_value: "b (kv_num_heads or 1) p f"
    nonpad_kv_seqlen: b
    Y: "b q (q_num_heads*f)"
    present_key: "b (kv_num_heads) (p+k) e"
    present_value: "b (kv_num_heads) (p+k) f"
    qk_matmul_output: "b (q_num_heads) q (p+k)"
    when: kv_num_heads and q_num_heads and q_num_heads % kv_num_heads == 0
  - {<<: *flat, attn_mask: "b 1 q (p+k)"}
  - {<<: *heads, attn_mask: "*a t", when: "kv_num_heads in (None, h) and q_num_heads in (None, g * h)", drawn: false}
  - {<<: *flat, attn_mask: "*a t", drawn: false}
lengths: {b: [0, 4], g: [1, 3], h: [1, 3], e: [1, ~], f: [1, ~], k: [1, ~]}
helpers: {mask_fits: opconform_reference.onnx.attention:mask_fits}
requires:
  - {holds: "(past_key is None) == (past_value is None)", error: past_key and past_value go together}
  - {holds: "('present_key' in outputs) == ('present_value' in outputs)", error: present_key and present_value go together}
  - holds: "nonpad_kv_seqlen is None or (past_key is None and 'present_key' not in outputs)"
    error: nonpad_kv_seqlen cannot be used with past or present keys
  - {holds: "attn_mask is None or attn_mask.dtype in ('bool', dtype)", error: attn_mask must be boolean or have the type of Q}
  - holds: "attn_mask is None or mask_fits(attn_mask.shape, (b, q_num_heads or Q.shape[1], q, p + k))"
    error: attn_mask must broadcast to (batch, heads, queries, keys), and have at most as many keys
  - {holds: "K.shape[-1] > 0 and (K.ndim == 3 or K.shape[1] > 0)", error: there must be a head of some size}
  - {holds: scale is None or scale >= 0, error: "scale cannot be negative, since its root is taken"}
valid_inputs: opconform_reference.onnx.attention:with_valid_counts
assumes:
  - Each of `nonpad_kv_seqlen` is from 0 to the number of keys, and at most the length of the mask.
accuracy: {non_finite: defined}
flops: 2 * Y.size // V.shape[-1] * (p + k) * (K.shape[-1] + V.shape[-1])
examples:
  - inputs: {Q: [[[[1], [1]]]], K: [[[[0], [1.098612]]]], V: [[[[4], [8]]]]}
    attributes: {is_causal: true}
    outputs: {Y: [[[[4], [7]]]]}
workloads:
  bert-base: {inputs: {Q: {shape: [1, 12, 128, 64]}, K: {shape: [1, 12, 128, 64]}, V: {shape: [1, 12, 128, 64]}}}
  llama-prefill:
    inputs: {Q: {shape: [1, 32, 128, 64]}, K: {shape: [1, 8, 128, 64]}, V: {shape: [1, 8, 128, 64]}}
    attributes: {is_causal: true}
  smollm2-prefill:
    tags: [model]
    inputs: {Q: {shape: [1, 9, 512, 64]}, K: {shape: [1, 3, 512, 64]}, V: {shape: [1, 3, 512, 64]}}
    attributes: {is_causal: true}
  smollm2-decode:
    tags: [model]
    inputs: {Q: {shape: [8, 9, 1, 64]}, K: {shape: [8, 3, 1024, 64]}, V: {shape: [8, 3, 1024, 64]}}
  vit-image:
    tags: [model]
    inputs: {Q: {shape: [1, 12, 197, 64]}, K: {shape: [1, 12, 197, 64]}, V: {shape: [1, 12, 197, 64]}}
  smollm2-prefill-bfloat16:
    tags: [bfloat16]
    dtype: bfloat16
    inputs: {Q: {shape: [1, 9, 512, 64]}, K: {shape: [1, 3, 512, 64]}, V: {shape: [1, 3, 512, 64]}}
    attributes: {is_causal: true}
