"""Benchmarking algorithms under one step budget, and grading them as homework.

tasks       the standard tasks, as data
task        what an algorithm is handed: it makes envs, counts their steps and evaluates the agent
scramble    relabelling its observations by a key
algorithms  the built-in learners and users' functions
running     one run for each algorithm, task and seed, each in a clean process
one_run     what such a process does
store       the finished runs that a folder keeps
updating    which of those runs still stand, and doing the others
statistics  interquartile means, their intervals, and comparisons
report      the files that are written from the runs
reproducing the commands that would make those files again
sweep       all of that in one call; `classes.homework` is the same for a class
"""
