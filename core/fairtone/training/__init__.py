"""Recipes, and the one loop that trains every kind of model."""
