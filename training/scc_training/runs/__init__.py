"""Training runs: planning them, carrying them out, and their folders on disk."""
