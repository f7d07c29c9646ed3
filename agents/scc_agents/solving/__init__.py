"""The best play at a table."""
