"""Training a singing transcriber: its recipe, data augmentation, optimisers and validation."""
