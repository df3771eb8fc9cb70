"""Drawing, saving and shrinking cases."""
