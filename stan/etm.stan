// The embedded topic model (Dieng, Ruiz and Blei 2020). Generative model:
//
//   embedding[k]     ~ normal(0, contrast)            (E) vector in the word embedding space
//   phi[k]           = softmax(embedding[k] * Vectors)
//   logits(shares)   ~ normal(0, shares_sd)           topic prevalence
//   logits(theta[d]) ~ normal(logits(shares), spread)
//   for each token, z ~ categorical(theta[d]) and word ~ categorical(phi[z])
//
// logits(p) is a vector whose softmax is p. Topic assignments are marginalised.
// Departures: the word embeddings are whitened data; the topic embeddings have a prior; the mean
// and standard deviation of theta's logits are estimated, where the paper fixes them at 0 and 1;
// and inference is not amortised, so there is no encoder network.
functions {
  #include functions/positive.stanfunctions
  #include functions/logistic_normal.stanfunctions
  #include functions/random_walk.stanfunctions
  #include functions/embedding.stanfunctions
  #include functions/words.stanfunctions
}
data {
  #include data/counted.stan
  int<lower=1> K;
  int<lower=V, upper=V> W;
  #include data/vectors.stan
  #include data/static_shares.stan
  int<lower=0, upper=1> learn_contrast;  // otherwise contrast is contrast_start
  real<lower=0> contrast_median, contrast_log_sd;  // of its log-normal prior
  // The warm start.
  real<lower=0> contrast_start, contrast_start_sd;
  matrix[K, E] embedding_precision, embedding_information;
}
transformed data {
  #include transformed_data/cells.stan
}
parameters {
  row_vector[learn_contrast] contrast_raw;
  row_vector[learn_spread] spread_raw;
  matrix[K, E] embedding_raw;
  matrix[1, K] shares_raw;
  matrix[D, K] theta_raw;
}
transformed parameters {
  #include transformed_parameters/static_shares.stan  // spread, shares and log_shares
  matrix[D, K] theta = logit_rows_jacobian(
      theta_raw, rep_matrix(1, D, 1) * log_shares, spread, theta_precision, theta_information,
      theta_warp_centre, theta_warp_slope, theta_warp_scale,
      theta_shift_mean, theta_shift_precision);
  real contrast = positive_jacobian(contrast_raw, contrast_start, contrast_start_sd);
  matrix[K, E] embedding = embeddings_jacobian(
      embedding_raw, [contrast]', embedding_precision, embedding_information, embedding_rotations);
  matrix[K, V] phi = compute_embedded_topics(embedding, Vectors);
}
model {
  contrast ~ lognormal(log(contrast_median), contrast_log_sd);
  spread ~ lognormal(log(spread_median), spread_log_sd);
  to_vector(embedding) ~ normal(0, contrast);
  shares ~ logistic_normal(rep_matrix(0, 1, K), shares_sd);
  theta ~ logistic_normal(rep_matrix(1, D, 1) * log_shares, spread);
  Freq ~ admixture(theta, phi, Word, First, Last, Cell);
}
