"""A source-filter synthesiser of labelled voices, for the demo, for tests and for training."""
