"""The sparse storage types, one module each. `interface` says what a module must provide."""
