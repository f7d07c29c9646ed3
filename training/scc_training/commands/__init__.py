"""The commands scc-train, scc-evaluate and scc-simulate."""
