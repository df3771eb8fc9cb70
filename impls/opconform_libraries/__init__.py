"""Thin adapters that make real libraries backends. Each package imports its library only when it is used."""
