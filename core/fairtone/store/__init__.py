"""Where things live on disk, and how they are written."""
