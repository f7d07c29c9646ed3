"""The game itself: pure rules, and the state that they move."""
