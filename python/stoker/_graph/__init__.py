"""The graph while it is being defined, and its way into the C library."""
