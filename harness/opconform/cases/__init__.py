"""Cases: what one is, and how they are chosen, drawn, saved and shrunk."""
