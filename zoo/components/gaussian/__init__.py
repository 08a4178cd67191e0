"""Gaussian priors on logits, which topic priors and document priors share."""
