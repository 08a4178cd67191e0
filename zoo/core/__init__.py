"""Errors, settings, quantities and other definitions that every package uses."""
