"""Grading a class, whatever its submissions do.

    assignment      shares the entries among worker processes, and writes the results
    submissions     gives each entry a fresh copy, and hands its code to `processes.remote_code`
    policy_grading  grades a policy, through a proxy that passes each question to its code
    homework        grades an algorithm, with a benchmark's run for each seed

The process that grades a policy runs none of its code, so the code cannot touch a figure.
"""
