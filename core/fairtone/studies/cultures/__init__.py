"""The mel-bias paper's tables and claims, set beside what Fairtone measured."""
