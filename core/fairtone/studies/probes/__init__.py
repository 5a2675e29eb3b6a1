"""What a front-end can tell apart before any training: ABX, musical intervals and deficits."""
