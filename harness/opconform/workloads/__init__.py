"""Workloads: calls of a real size, from the specs or from a user's shapes and data."""
