"""The game as one HTML file: Python exports the rules and the values, and a script plays."""
