"""Public names for what private modules define."""


def set_module(module: str, *definitions: object) -> None:
    """Has pickles, reprs and help() name these by their public module, so that they can move."""
    for definition in definitions:
        definition.__module__ = module
