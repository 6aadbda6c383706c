"""Stoker alone, in one situation each."""
