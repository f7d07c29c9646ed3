"""Exact models, derived by running the rules. The solver and the vector env both read them."""
