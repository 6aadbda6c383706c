"""What `fn` and `ops` are made of, and the operators that need Python code of their own."""
