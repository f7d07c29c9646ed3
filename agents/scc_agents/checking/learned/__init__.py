"""`checkup`: what the values and the policy that a learner has learned say about its code."""
