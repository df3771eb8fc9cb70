"""The oracle, and the verdict on what a kernel did."""
