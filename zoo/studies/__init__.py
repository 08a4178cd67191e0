"""Repeated simulate-and-fit: a grid of cases, each run scored against its truth."""
