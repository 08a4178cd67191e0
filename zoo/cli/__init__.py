"""The implementation of the `python -m zoo.*` commands."""
