"""Sentences, tables, figures and reports. No other package words a result."""
