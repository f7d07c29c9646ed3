"""Reading any agent as a policy, in four steps.

kinds    recognises the kind of agent, from one table of adapters
showing  makes the observations that the agent's own env would give
asking   calls the agent, on one observation or on a batch
answers  reads what it returns as probabilities

`pipeline` runs the last three steps, and `adapting.adapt` is the way in.
"""
