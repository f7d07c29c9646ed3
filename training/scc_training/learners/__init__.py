"""The learners. They see observations and rewards, and never the solver."""
