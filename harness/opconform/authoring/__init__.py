"""Files for authors: starting points, and cases for implementations in other languages."""
