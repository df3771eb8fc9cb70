"""A whole check: choosing its work, sharing it out, and recording what it finds."""
