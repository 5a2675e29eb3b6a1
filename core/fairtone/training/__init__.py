"""Training a transcriber from a recipe."""
