extends: _blocks
opset: 28
summary: Spread the channels of images over square blocks of pixels.
reference: opconform_reference.onnx.shapes:depth_to_space
dtypes: {T: [floats, all_integers, bool]}
shapes:
  - {input: "n (c*blocksize*blocksize) h w", output: "n c (h*blocksize) (w*blocksize)"}
accuracy: {exact: true, signed_zeros: true}
examples:
  - inputs: {input: [[[[1]], [[2]], [[3]], [[4]], [[5]], [[6]], [[7]], [[8]]]]}
    attributes: {blocksize: 2}
    outputs: {output: [[[[1, 3], [5, 7]], [[2, 4], [6, 8]]]]}
workloads:
  upscale:
    inputs: {input: {shape: [1, 256, 96, 96]}}
    attributes: {blocksize: 2, mode: CRD}
