"""Applications of topic models: word vectors, and a scikit-learn transformer."""
