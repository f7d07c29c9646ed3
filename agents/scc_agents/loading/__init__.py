"""Policies from names, code and saved models."""
