"""Corpora: manifests, their statistics, and synthetic voices."""
