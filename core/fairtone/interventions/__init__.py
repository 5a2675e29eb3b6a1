"""Changes to audio that keep the speaker, and move the reference along where they must."""
