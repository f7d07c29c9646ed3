"""Runs: their plans, their folders, and seeing them through."""
