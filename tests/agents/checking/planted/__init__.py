"""Small learners with switches that plant faults. The benchmarks of the checks use them too."""
