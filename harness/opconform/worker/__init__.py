"""The process that runs a backend's code, and the harness's side of it."""
