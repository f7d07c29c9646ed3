"""Speed and learning, each figure beside its peer. Run them with `make bench`."""
