extends: _blocks
opset: 28
summary: Gather square blocks of pixels into channels.
reference: opconform_reference.onnx.shapes:space_to_depth
dtypes: {T: [floats, all_integers, bool]}
shapes:
  - {input: "n c (h*blocksize) (w*blocksize)", output: "n (c*blocksize*blocksize) h w"}
accuracy: {exact: true, signed_zeros: true}
examples:
  - inputs: {input: [[[[1, 3], [5, 7]], [[2, 4], [6, 8]]]]}
    attributes: {blocksize: 2}
    outputs: {output: [[[[1]], [[2]], [[3]], [[4]], [[5]], [[6]], [[7]], [[8]]]]}
workloads:
  patches:
    inputs: {input: {shape: [16, 3, 224, 224]}}
    attributes: {blocksize: 2}
