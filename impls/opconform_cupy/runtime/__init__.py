"""Compiling CUDA C++ and launching it, on a GPU or on the emulator. Nothing here knows an operator."""
