inputs: {input: {}}
attributes:
  blocksize: {type: int, among: "[2, 1, 3]"}
  mode:
    type: choice
    choices: [DCR, CRD]
    default: DCR
    doc: Along the depth, the channel varies fastest under DCR and slowest under CRD.
requires:
  - {holds: blocksize > 0, error: the block size must be positive}
