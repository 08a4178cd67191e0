"""Tokenisation: markup removal, splitting, synonyms, phrases, stemming and vocabulary filters."""
