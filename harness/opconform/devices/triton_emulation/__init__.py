"""Triton kernels without a GPU. Triton's compiler checks each launch, and its interpreter runs it.

Only `state` and `installing` can be imported where Triton is not installed.
"""
