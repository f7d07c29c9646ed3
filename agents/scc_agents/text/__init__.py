"""Figures and positions in plain words."""
