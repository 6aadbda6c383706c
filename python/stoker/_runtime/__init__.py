"""A built pipeline: the C object, and what Python keeps for it."""
