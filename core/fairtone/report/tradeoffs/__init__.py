"""A trade-off in words, tables and figures."""
