"""The check-up: exact values, and what a learner's distance from them says about its code."""
