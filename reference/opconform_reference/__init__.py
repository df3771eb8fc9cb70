"""The oracle: each operator in plain NumPy, written as its definition.

The same functions run on arrays that carry error bounds, so a formula's form matters: it is the naive one.
A function need only take the attributes that it uses.
"""
