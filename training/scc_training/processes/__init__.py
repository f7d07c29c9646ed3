"""Running other people's code, and our own work, in other processes."""
