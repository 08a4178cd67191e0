"""The Fit that every model and method returns."""
