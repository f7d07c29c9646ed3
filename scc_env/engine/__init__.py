"""Playing one game with dice: the dealer, and the players that it seats."""
