"""A transcription in words, tables and figures."""
