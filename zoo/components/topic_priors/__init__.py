"""Priors on the topics' word distributions."""
