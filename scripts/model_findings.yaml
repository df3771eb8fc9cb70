# Bugs that `assert_conforms` finds in kernels outside the catalog, by library. scripts/findings.py runs each snippet.
torch:
  - op: scaled_dot_product_attention
    reason: On a sequence shorter than one vector of the CPU, a query with a NaN gives zeros, as if its row were masked.
    snippet: |
      import torch
      q, k, v = torch.ones(3, 1, 1, 2, 4)
      q[0, 0, 0, 0] = torch.nan
      print("got:", torch.nn.functional.scaled_dot_product_attention(q, k, v)[0, 0, 0].tolist())
      print("expected:", (torch.softmax(q @ k.mT / 2, -1) @ v)[0, 0, 0].tolist())
