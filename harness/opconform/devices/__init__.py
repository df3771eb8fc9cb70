"""Where a backend's arrays live: the host, or the arrays of torch, CuPy, JAX or another library."""
