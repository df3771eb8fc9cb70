"""Timing a kernel, inside its worker."""
