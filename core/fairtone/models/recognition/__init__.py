"""Recognising speech, music and scenes, with our own networks and those of the hub."""
