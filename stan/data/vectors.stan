int<lower=1> E;  // embedding dimension
matrix[E, W] Vectors;  // word embeddings: centred and whitened, with mean squared norm 1
// The warm start: axes that approximately decorrelate the posterior of each topic's embedding.
array[K] matrix[E, E] embedding_rotations;
