"""Advice for a real table: the best move in a position, and rule cards."""
