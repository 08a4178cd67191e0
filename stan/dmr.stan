// Dirichlet-multinomial regression (Mimno and McCallum 2008). Generative model:
//
//   phi[k]   ~ Dirichlet(beta)            or with keywords, as in lda_keywords.stan
//   weights  ~ normal(weights_mean, weights_sd)  for the (P, K) regression coefficients
//   u[g, k]  ~ normal(0, group_sd[k])     for each group g of any terms (1 | column)
//   theta[d] ~ Dirichlet(exp(X[d] * weights + offsets[d]))
//   for each token, z ~ categorical(theta[d]) and word ~ categorical(phi[z])
//
// X is the (D, P) design matrix. A document's offsets are the mean of its groups' u, centred over
// topics so that they leave the concentration to the weights, and summed over the terms.
// Topic assignments are marginalised. Departures: the paper has no groups or keywords; weights and
// (unless fixed) beta have posteriors, where it uses point estimates; and the normal prior applies
// to whitened covariates.
// ToDesignScale transforms the coefficients back to the covariates' original units.
functions {
  #include functions/groups.stanfunctions
  #include functions/positive.stanfunctions
  #include functions/simplex.stanfunctions
  #include functions/varying_simplex.stanfunctions
  #include functions/keywords.stanfunctions
  #include functions/words.stanfunctions
}
data {
  #include data/counted.stan
  #include data/topics.stan
  #include data/keywords.stan
  int<lower=1> P;  // columns of the design matrix. The first is the intercept.
  matrix[D, P] X;
  matrix[P, P] ToDesignScale;
  matrix[P, K] weights_mean;
  matrix<lower=0>[P, K] weights_sd;
  #include data/groups.stan
  // The warm start.
  matrix[P, K] weights_start, weights_start_sd;
  matrix[D, K] theta_start, theta_start_sd;
  vector[D] theta_total_shape, theta_total_rate;
  real theta_tail_compression;
}
transformed data {
  #include transformed_data/cells.stan
  #include transformed_data/keywords.stan
}
parameters {
  row_vector[learn_beta] beta_raw;
  row_vector[M] keyword_raw;
  matrix[P, K] weights_raw;
  #include parameters/groups.stan
  matrix[D, K] theta_raw;
  matrix[K, V] phi_raw;
}
transformed parameters {
  #include transformed_parameters/topics.stan    // beta, phi and log_phi
  #include transformed_parameters/keywords.stan  // keyword_weight and log_keyword_phi
  matrix[P, K] weights = weights_start + weights_start_sd .* weights_raw;
  #include transformed_parameters/groups.stan  // group_sd, group_uncentred and group_effects
  matrix[D, K] alpha = exp(X * weights);
  if (G > 0) {
    alpha .*= exp(compute_group_offsets(group_effects, MemberWeight, MemberGroup, MemberStart));
  }
  matrix[D, K] log_theta = varying_log_simplex_rows_jacobian(
      theta_raw, alpha, theta_tail_compression, theta_start, theta_start_sd,
      theta_total_shape, theta_total_rate);
  matrix[D, K] theta = exp(log_theta);
}
model {
  matrix[K, V] log_regular_phi = compute_log_regular_phi(
      log_phi, keyword_weight, keyword_logits, KeywordWord, KeywordFirst, KeywordLast);

  beta ~ lognormal(log(beta_median), beta_log_sd);
  keyword_weight ~ beta(keyword_weight_a, keyword_weight_b);
  log_keyword_phi ~ ragged_dirichlet_from_logs(keyword_beta, KeywordCounts);
  log_regular_phi ~ symmetric_dirichlet_from_logs(beta);
  to_vector(weights) ~ normal(to_vector(weights_mean), to_vector(weights_sd));
  to_vector(group_sd) ~ normal(0, group_sd_scale);
  to_vector(group_uncentred) ~ normal(0, to_vector(group_sd[Grouping]));
  log_theta ~ varying_dirichlet_from_logs(alpha);
  Freq ~ admixture(theta, phi, Word, First, Last, Cell);
}
generated quantities {
  row_vector[K] intercept = ToDesignScale[1] * weights;
  matrix[P - 1, K] coefficients;
  if (P > 1) {
    coefficients = ToDesignScale[2:] * weights;
  }
}
