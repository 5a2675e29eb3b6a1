"""Singing transcription: the networks, their targets, and decoding frames into notes."""
