"""The simulator of many nights at the bar, behind scc-simulate."""
