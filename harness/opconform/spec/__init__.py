"""Loading and validating specs, and inferring what a call produces."""
