"""How good a policy is: exactly, or by real dice."""
