"""How loops become machine code. An edit in this package invalidates every cached loop."""
