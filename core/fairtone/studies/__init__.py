"""The two papers' experiments, read from stored runs or run on untrained front-ends."""
