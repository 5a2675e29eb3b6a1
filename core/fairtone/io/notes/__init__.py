"""The note table, its files, and playing it as sound."""

from fairtone.io.notes.table import Notes

__all__ = ["Notes"]
