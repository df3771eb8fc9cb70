"""Dense and sparse tensors: their element types, storage types, invariants, conversion and text."""
