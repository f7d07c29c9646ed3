"""Grading a class, whatever its submissions do.

    grading    shares the entries among graders, one for each core, and writes the results
    grader     grades one entry after another, through a stand-in that passes each question on
    keeper     a grader's helper: starts submissions, holds them to their limits, clears up
    program    in a submission's own process: runs its code, and answers

A grader runs none of a submission's code, so nothing that the code does can touch a figure.
"""
