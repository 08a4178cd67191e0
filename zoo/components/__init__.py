"""The parts that models are composed of: topic priors, document priors and observation models."""
