// The dynamic embedded topic model (Dieng, Ruiz and Blei 2019). Generative model:
//
//   embedding[1, k] ~ normal(0, contrast)
//   embedding[t, k] ~ normal(embedding[t - 1, k], drift * sqrt(elapsed[t - 1]))
//   phi[t, k]       = softmax(embedding[t, k] * Vectors)
//   shares and theta are distributed as in dtm.stan
//   for each token, z ~ categorical(theta[d]) and word ~ categorical(phi[Period[d], z])
//
// Topic assignments are marginalised. Departures: the word embeddings are whitened data; an
// increment's variance is proportional to elapsed time; standard deviations, unless fixed, have
// log-normal hyperpriors; and there is no encoder or LSTM, which belong to the paper's inference.
functions {
  #include functions/positive.stanfunctions
  #include functions/logistic_normal.stanfunctions
  #include functions/random_walk.stanfunctions
  #include functions/embedding.stanfunctions
  #include functions/words.stanfunctions
}
data {
  #include data/counted.stan
  #include data/periods.stan
  #include data/walk.stan
  #include data/vectors.stan
  matrix[K, E * T] embedding_precision, embedding_information;  // the warm start
}
transformed data {
  #include transformed_data/cells.stan
}
parameters {
  #include parameters/scales.stan
  matrix[K, E * T] embedding_raw;
  matrix[1, K * T] shares_raw;
  matrix[D, K] theta_raw;
}
transformed parameters {
  #include transformed_parameters/scales.stan              // the standard deviations
  // Of the first period, and then of each increment.
  vector[T] topic_step_sd = append_row(contrast, drift * sqrt(elapsed));
  vector[T] share_step_sd = append_row(shares_sd, share_drift * sqrt(elapsed));
  #include transformed_parameters/share_walk.stan          // shares and log_shares
  #include transformed_parameters/period_proportions.stan  // theta
  matrix[K, E * T] embedding = embeddings_jacobian(  // one column block per period
      embedding_raw, topic_step_sd, embedding_precision, embedding_information,
      embedding_rotations);
}
model {
  // Local, because it is too large to save per draw. Python recomputes it from the embeddings.
  matrix[K, V] phi = compute_embedded_topics(embedding, Vectors);

  contrast ~ lognormal(log(contrast_median), contrast_log_sd);
  drift ~ lognormal(log(drift_median), drift_log_sd);
  share_drift ~ lognormal(log(share_drift_median), share_drift_log_sd);
  spread ~ lognormal(log(spread_median), spread_log_sd);
  embedding ~ normal_walk(rep_matrix(0, K, E), topic_step_sd);
  shares ~ logistic_normal_walk(rep_matrix(0, 1, K), share_step_sd);
  theta ~ logistic_normal(log_shares[Period], spread);
  Freq ~ admixture(theta, phi, Word, First, Last, Cell);
}
