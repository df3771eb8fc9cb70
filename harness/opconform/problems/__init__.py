"""Problem files in KernelBench's form: a torch model with its inputs, and candidates that replace it."""
