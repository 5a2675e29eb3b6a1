"""Measuring one recording, with no label: its pitch, vocal tract, tempo and channel."""
