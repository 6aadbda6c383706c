"""Per-sample conditionals. Each module imports only from those above it.

branches.py    choices and merges in the graph
runtime.py     `if`, `return`, `and`, `or` and `not`, for nodes and plain values alike
snapshots.py   copies of source files, as they were imported
source.py      finding a function's syntax tree in them
rewrite.py     changing it to call runtime.py
convert.py     which functions are rewritten, and making the new ones
functional.py  `stoker.cond` and `stoker.switch`
"""
