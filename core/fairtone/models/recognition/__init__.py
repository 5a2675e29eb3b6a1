"""Recognising speech, music and scenes: models, and what studies of them found."""
