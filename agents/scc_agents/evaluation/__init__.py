"""How good a policy is: exactly, or by Monte Carlo."""
