"""From a failing case to a small one, and to the changes with which it passes."""
