"""The commands that need no training. They parse and print."""
