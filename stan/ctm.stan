// The correlated topic model (Blei and Lafferty 2007). Generative model:
//
//   phi[k]           ~ Dirichlet(beta)
//   logits(shares)   ~ normal(0, shares_sd)                           topic prevalence
//   covariance       ~ Wishart(wishart_df, spread^2 * I / wishart_df), centred
//   logits(theta[d]) ~ multi_normal(logits(shares), covariance)
//   for each token, z ~ categorical(theta[d]) and word ~ categorical(phi[z])
//
// logits(p) is a vector whose softmax is p. Only its contrasts are identified, so the covariance's
// rows sum to zero. Topic assignments are marginalised.
// Departures: phi, shares and covariance have priors, where the paper uses point estimates; and
// spread and beta, unless fixed, have log-normal hyperpriors.
functions {
  #include functions/positive.stanfunctions
  #include functions/matrices.stanfunctions
  #include functions/simplex.stanfunctions
  #include functions/logistic_normal.stanfunctions
  #include functions/correlated.stanfunctions
  #include functions/words.stanfunctions
}
data {
  #include data/counted.stan
  #include data/topics.stan
  #include data/static_shares.stan
  real<lower=K - 2> wishart_df;
  matrix[K, K - 1] Contrasts;  // orthonormal columns that each sum to zero
  // The warm start.
  matrix[K - 1, K - 1] factor_start;
  real<lower=0> factor_start_sd;
}
transformed data {
  #include transformed_data/cells.stan
}
parameters {
  row_vector[learn_beta] beta_raw;
  row_vector[learn_spread] spread_raw;
  vector[choose(K, 2)] factor_raw;
  matrix[1, K] shares_raw;
  matrix[D, K] theta_raw;
  matrix[K, V] phi_raw;
}
transformed parameters {
  #include transformed_parameters/topics.stan         // beta, phi and log_phi
  #include transformed_parameters/static_shares.stan  // spread, shares and log_shares
  // The Cholesky factor of the contrasts' covariance.
  matrix[K - 1, K - 1] factor
      = factor_start * cholesky_factor_cov_jacobian(factor_start_sd * factor_raw, K - 1, K - 1);
  matrix[K, K] covariance = tcrossprod(Contrasts * factor);
  matrix[D, K] theta = correlated_logit_rows_jacobian(
      theta_raw, log_shares, covariance, {0, D}, theta_precision, theta_information,
      theta_warp_centre, theta_warp_slope, theta_warp_scale,
      theta_shift_mean, theta_shift_precision);
}
model {
  beta ~ lognormal(log(beta_median), beta_log_sd);
  spread ~ lognormal(log(spread_median), spread_log_sd);
  log_phi ~ symmetric_dirichlet_from_logs(beta);
  shares ~ logistic_normal(rep_matrix(0, 1, K), shares_sd);
  factor ~ wishart_cholesky(wishart_df, spread / sqrt(wishart_df) * identity_matrix(K - 1));
  theta ~ multi_logistic_normal(log_shares[1], covariance);
  Freq ~ admixture(theta, phi, Word, First, Last, Cell);
}
