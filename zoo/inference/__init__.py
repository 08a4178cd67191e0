"""The inference methods, and the route from a model and a corpus to a Fit."""
