"""The layers of neural networks as plain NumPy functions, for any reference to build on.

They take plain arrays and those that carry error bounds alike. Images are (batch, channels, *spatial).
"""
