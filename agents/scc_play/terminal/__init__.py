"""The terminal game, scc-play: one engine, shown full-screen or line by line."""
