"""Known failures: reading a backend's list, and adding to it."""
