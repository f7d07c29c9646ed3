"""Reading any agent as a policy, and writing a policy out as probabilities."""
