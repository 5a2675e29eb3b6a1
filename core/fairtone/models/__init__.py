"""What can be audited: transcribers, recognisers, hub models and plain functions."""
