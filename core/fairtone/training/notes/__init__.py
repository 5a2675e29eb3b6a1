"""The task of transcribing singing."""
