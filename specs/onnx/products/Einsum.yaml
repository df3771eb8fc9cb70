opset: 28
summary: Products of tensors, summed over the labels that the result lacks, in Einstein's notation. Integers wrap around.
description: >-
  A label has one length everywhere. Only the axes of an ellipsis broadcast. A 16-bit kernel may round
  between steps, if there are more than two operands, or if one of two is summed before the product.
reference: opconform_reference.onnx.products:einsum
dtypes: {T: [floats, all_integers]}
inputs:
  Inputs: {repeat: {least: 1, checked: [2, 1, 3]}}
attributes:
  equation:
    type: text
    draw:
      ["ik,kj->ij", "ik,kj", "ak,kB", " i k , k j -> j i ", "ik,jk->ij", "ki,kj->ij", "ik,ik->i", "ik,ik->ki",
       "ik,ik", "bik,bkj->bij", "...ik,...kj", "...ik,...kj->...ij", "bihd,bjhd->bhij", "ik,k->i", "ik,k->k",
       "i,j->ij", "i,i", "ij->ji", "ij->i", "ij->j", "ij->", "ji", "ii->i", "ii", "...ii->...i", "bii->ib",
       "ijk->kij", "i...->...", "i...k->k...i", "ik,kj,jl->il", "bi,ij,bj->b"]
outputs: {Output: {}}
helpers: {result_shape: opconform_reference.onnx.products:einsum_shape}
shapes:
  - Inputs0: m k
    Inputs1: k n
    Output: &result "*result_shape(equation, [x.shape for x in Inputs])"
    when: "equation in ('ik,kj->ij', 'ik,kj', 'ak,kB', ' i k , k j -> j i ')"
  - {Inputs0: m k, Inputs1: n k, Output: *result, when: "equation == 'ik,jk->ij'"}
  - {Inputs0: k m, Inputs1: k n, Output: *result, when: "equation == 'ki,kj->ij'"}
  - {Inputs0: m k, Inputs1: m k, Output: *result, when: "equation in ('ik,ik->i', 'ik,ik->ki', 'ik,ik')"}
  - {Inputs0: b m k, Inputs1: b k n, Output: *result, when: "equation in ('bik,bkj->bij', '...ik,...kj')"}
  - {Inputs0: b 1 m k, Inputs1: 1 h k n, Output: *result, when: "equation == '...ik,...kj->...ij'"}
  - {Inputs0: b m h k, Inputs1: b n h k, Output: *result, when: "equation == 'bihd,bjhd->bhij'"}
  - {Inputs0: m k, Inputs1: k, Output: *result, when: "equation in ('ik,k->i', 'ik,k->k')"}
  - {Inputs0: m, Inputs1: n, Output: *result, when: "equation == 'i,j->ij'"}
  - {Inputs0: k, Inputs1: k, Output: *result, when: "equation == 'i,i'"}
  - {Inputs0: m k, Output: *result, when: "equation in ('ij->ji', 'ij->i', 'ij->j', 'ij->', 'ji')"}
  - {Inputs0: k k, Output: *result, when: "equation in ('ii->i', 'ii')"}
  - {Inputs0: b k k, Output: *result, when: "equation in ('...ii->...i', 'bii->ib')"}
  - {Inputs0: b m k, Output: *result, when: "equation in ('ijk->kij', 'i...->...', 'i...k->k...i')"}
  - {Inputs0: m k, Inputs1: k n, Inputs2: n h, Output: *result, when: "equation == 'ik,kj,jl->il'"}
  - {Inputs0: b k, Inputs1: k n, Inputs2: b n, Output: *result, when: "equation == 'bi,ij,bj->b'"}
  - {Inputs: "*s#", Output: *result, drawn: false}
accuracy: {non_finite: defined}
examples:
  - inputs: {Inputs0: [[1, 2], [3, 4]], Inputs1: [1, 10]}
    attributes: {equation: "ij,j->i"}
    outputs: {Output: [21, 43]}
workloads:
  attention-scores:
    inputs: {Inputs0: {shape: [4, 128, 12, 64]}, Inputs1: {shape: [4, 128, 12, 64]}}
    attributes: {equation: "bihd,bjhd->bhij"}
