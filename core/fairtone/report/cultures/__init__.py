"""The studies of languages, traditions and cities in words, tables and figures."""
