"""Reports: `build` gathers the figures, `document` words them, and three writers lay them out."""
