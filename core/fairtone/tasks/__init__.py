"""What a reference and an estimate are for each task, and how a clip is scored."""
