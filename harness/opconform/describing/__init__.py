"""Operators, tensors and cases as the text and tables that the results keep."""
