"""The process that runs a backend's code, and the harness's side of it.

`check` forks `--jobs` runners. A runner keeps to one operator, draws and judges, and has one long-lived
worker per backend, and a second for cases inside known failures. A worker needs only the standard library and
NumPy (and ml_dtypes for bfloat16), and arrays cross its pipe as raw bytes. Small cases travel in batches; a
byte in a shared file says which one was running if the worker is lost. Beside each worker a shell waits on a
pipe from the harness, and kills the worker's process group when that pipe closes.
"""
