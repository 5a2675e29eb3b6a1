"""Other names for `interventions.measure` and `pitch_tracking`."""
