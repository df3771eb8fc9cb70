"""torch functions and modules as references: tracing them to ATen, and calling the kernels that go with them.

Its modules import torch, so they are loaded only once a caller has shown torch to be in use.
"""
