"""Grading a class, whatever its submissions do.

    assignment          shares the entries among worker processes, and writes the results
    policy_grading      grades one entry, through a proxy that passes each question to its code
    supervisor          a worker's own worker: starts submissions, and holds them to their limits
    submission_process  runs one submission's code, and answers

The process that grades a policy runs none of its code, so the code cannot touch a figure.
"""
