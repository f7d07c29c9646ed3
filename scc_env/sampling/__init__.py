"""Playing many games at once, for vector envs and for simulation."""
