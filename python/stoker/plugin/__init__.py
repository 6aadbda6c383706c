"""Adapters for frameworks. Each imports its framework, and `import stoker` imports none."""

__all__: list[str] = []
