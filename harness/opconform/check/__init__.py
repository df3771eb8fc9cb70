"""Checking one backend on one storage rule, from its cases to a shrunk failure."""
