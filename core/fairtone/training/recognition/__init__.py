"""The tasks ``text`` and ``classes``."""
