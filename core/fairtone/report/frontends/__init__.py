"""A comparison of front-ends in words, tables and figures."""
