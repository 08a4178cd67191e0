"""The Corpus, and the types of its metadata columns."""
