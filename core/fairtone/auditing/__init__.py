"""The one path from a model, a corpus or a table to a `Result`, and the store of results."""
