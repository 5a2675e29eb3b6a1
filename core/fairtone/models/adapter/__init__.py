"""What `fairtone.repair` puts around a frozen model."""
