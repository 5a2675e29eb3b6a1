"""Reading and writing: audio, notes, tables, run folders and atomic files."""
