"""The check-up: finding a learner's faults in its updates, its buffer or its learned values."""
