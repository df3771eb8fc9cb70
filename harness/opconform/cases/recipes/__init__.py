"""Which cases a check runs, as lists of recipes."""
