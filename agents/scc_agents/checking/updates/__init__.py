"""Checks of one update, which need no training: its targets and its loss."""
