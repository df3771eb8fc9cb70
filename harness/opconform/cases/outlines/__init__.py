"""The discrete choices that take a call to each storage rule."""
