"""The split-half check: whether intervals agree between independent halves of a corpus."""
