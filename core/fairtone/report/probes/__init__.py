"""The probes of untrained front-ends in words, tables and figures."""
