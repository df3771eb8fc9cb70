"""Workloads and their timing."""
