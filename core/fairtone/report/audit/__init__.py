"""An audit in words, tables and figures."""
