"""Running cases on backends."""
