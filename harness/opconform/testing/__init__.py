"""Checks as assertions, in a test or a notebook."""
