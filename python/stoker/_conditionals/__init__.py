"""Per-sample conditionals. Each module imports only from those above it.

branches.py    choices and merges in the graph
runtime.py     `if`, `return`, `and`, `or` and `not`, for nodes and plain values alike
source.py      finding a function's syntax tree
rewrite.py     changing it to call runtime.py
convert.py     which functions are rewritten, and making the new ones
functional.py  `stoker.cond` and `stoker.switch`
"""
