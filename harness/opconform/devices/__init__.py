"""Where a backend's arrays live: the host, torch's tensors and CuPy's arrays."""
