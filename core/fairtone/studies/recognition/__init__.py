"""Studies of front-ends in speech, music and scene recognition."""
