// The structural topic model (Roberts, Stewart and Airoldi 2016). Generative model:
//
//   phi[k]           ~ Dirichlet(beta)                      base topics, or lda_keywords.stan's
//   level_effects[a] ~ normal(0, level_sd)                  a content level's words in all topics
//   deviations[a, k] ~ normal(level_effects[a], interaction_sd)
//   level_phi[a, k]  = normalise(phi[k] * exp(deviations[a, k]))
//   weights          ~ normal(0, weights_sd)                (P, K) regression coefficients
//   u[g, k]          ~ normal(0, group_sd[k])               for each group of a term (1 | column)
//   covariance       ~ Wishart(wishart_df, spread^2 * I / wishart_df), centred
//   logits(theta[d]) ~ multi_normal(X[d] * weights + offsets[d], covariance)
//   for each token, z ~ categorical(theta[d]) and word ~ categorical(level_phi[Level[d], z])
//
// A document's offsets are the mean of its groups' u, as in dmr.stan. Topic assignments are
// marginalised. The wrapper reports level_phi as phi if there are content levels.
// Departures: no topic or level is a reference, since weights and covariance are centred over the
// topics and the deviations over the levels; base topics are Dirichlet and deviations normal, where
// the paper has Laplace deviations from the corpus's word frequencies; the prior of weights has a
// fixed scale, on whitened covariates; the paper has no groups or keywords; and every parameter
// has a posterior.
functions {
  #include functions/positive.stanfunctions
  #include functions/matrices.stanfunctions
  #include functions/simplex.stanfunctions
  #include functions/logistic_normal.stanfunctions
  #include functions/correlated.stanfunctions
  #include functions/keywords.stanfunctions
  #include functions/content.stanfunctions
  #include functions/groups.stanfunctions
  #include functions/words.stanfunctions
}
data {
  #include data/counted.stan
  #include data/topics.stan
  #include data/keywords.stan
  #include data/content.stan
  int<lower=1> P;  // columns of the design matrix. The first is the intercept.
  matrix[D, P] X;
  matrix[P, P] ToDesignScale;  // to the coefficients of the covariates in their original units
  matrix<lower=0>[P, K] weights_sd;
  #include data/groups.stan
  int<lower=0, upper=1> learn_spread;  // otherwise spread is spread_start
  real<lower=0> spread_median, spread_log_sd;  // of its log-normal prior
  real<lower=K - 2> wishart_df;
  matrix[K, K - 1] Contrasts;  // orthonormal columns that each sum to zero
  // The warm start. The rows of weights_start sum to zero.
  matrix[P, K] weights_start, weights_start_sd;
  real<lower=0> spread_start, spread_start_sd, factor_start_sd;
  matrix[K - 1, K - 1] factor_start;
  matrix[D, K] theta_precision, theta_information;
  matrix[D, K] theta_warp_centre, theta_warp_slope, theta_warp_scale;
  vector[D] theta_shift_mean, theta_shift_precision;
}
transformed data {
  #include transformed_data/level_cells.stan
  #include transformed_data/keywords.stan
}
parameters {
  row_vector[learn_beta] beta_raw;
  row_vector[M] keyword_raw;
  row_vector[learn_spread] spread_raw;
  row_vector[learn_level_sd] level_sd_raw;
  row_vector[learn_interaction_sd] interaction_sd_raw;
  vector[choose(K, 2)] factor_raw;
  matrix[P, K - 1] weight_contrasts_raw;
  #include parameters/groups.stan
  matrix[D, K] theta_raw;
  matrix[K, V] phi_raw;
  matrix[1, V * (A - 1)] level_effects_raw;
  matrix[K, V * (A - 1)] deviations_raw;
}
transformed parameters {
  #include transformed_parameters/topics.stan    // beta, phi and log_phi
  #include transformed_parameters/keywords.stan  // keyword_weight and log_keyword_phi
  #include transformed_parameters/content.stan   // the deviations, their scales, and level_phi
  real spread = positive_jacobian(spread_raw, spread_start, spread_start_sd);
  // The Cholesky factor of the contrasts' covariance.
  matrix[K - 1, K - 1] factor
      = factor_start * cholesky_factor_cov_jacobian(factor_start_sd * factor_raw, K - 1, K - 1);
  matrix[K, K] covariance = tcrossprod(Contrasts * factor);
  matrix[P, K] weights_raw = weight_contrasts_raw * Contrasts';
  matrix[P, K] weights = weights_start + subtract_row_means(weights_start_sd .* weights_raw);
  #include transformed_parameters/groups.stan  // group_sd, group_uncentred and group_effects
  matrix[D, K] predictor = X * weights;
  if (G > 0) {
    predictor += compute_group_offsets(group_effects, MemberWeight, MemberGroup, MemberStart);
  }
  matrix[D, K] theta = varying_correlated_rows_jacobian(
      theta_raw, predictor, covariance, {0, D}, theta_precision, theta_information,
      theta_warp_centre, theta_warp_slope, theta_warp_scale,
      theta_shift_mean, theta_shift_precision);
}
model {
  matrix[K, V] log_regular_phi = compute_log_regular_phi(
      log_phi, keyword_weight, keyword_logits, KeywordWord, KeywordFirst, KeywordLast);

  beta ~ lognormal(log(beta_median), beta_log_sd);
  spread ~ lognormal(log(spread_median), spread_log_sd);
  level_sd ~ lognormal(log(level_sd_median), level_sd_log_sd);
  interaction_sd ~ lognormal(log(interaction_sd_median), interaction_sd_log_sd);
  keyword_weight ~ beta(keyword_weight_a, keyword_weight_b);
  log_keyword_phi ~ ragged_dirichlet_from_logs(keyword_beta, KeywordCounts);
  log_regular_phi ~ symmetric_dirichlet_from_logs(beta);
  to_vector(level_effects) ~ normal(0, level_sd);
  to_vector(deviations) ~ normal(to_vector(deviation_means), interaction_sd);
  to_vector(weights) ~ normal(0, to_vector(weights_sd));
  to_vector(group_sd) ~ normal(0, group_sd_scale);
  to_vector(group_uncentred) ~ normal(0, to_vector(group_sd[Grouping]));
  factor ~ wishart_cholesky(wishart_df, spread / sqrt(wishart_df) * identity_matrix(K - 1));
  theta ~ varying_multi_logistic_normal(predictor, covariance);
  Freq ~ admixture(theta, level_phi, Column, First, Last, Cell);
}
generated quantities {
  row_vector[K] intercept = ToDesignScale[1] * weights;
  matrix[P - 1, K] coefficients;
  if (P > 1) {
    coefficients = ToDesignScale[2:] * weights;
  }
}
