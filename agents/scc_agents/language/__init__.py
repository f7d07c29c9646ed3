"""Language models as agents: asking them about every choice, and rewarding their replies."""
