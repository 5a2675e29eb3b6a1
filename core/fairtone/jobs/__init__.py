"""Jobs: a recipe or a sweep, trained in processes of its own, here or on a cluster."""
