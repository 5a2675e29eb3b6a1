"""A training job in words and figures: before it starts, while it runs, and its curves."""
