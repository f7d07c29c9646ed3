"""The game for people: advice, the terminal game, the page, and nights at the bar."""
