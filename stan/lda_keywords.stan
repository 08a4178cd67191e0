// LDA with keyword topics (keyATM: Eshima, Imai and Sasaki 2024). Generative model:
//
//   regular_phi[k]    ~ Dirichlet(beta)            over all V words
//   keyword_phi[j]    ~ Dirichlet(keyword_beta)    over the keywords of topic j <= J
//   keyword_weight[j] ~ Beta(keyword_weight_a, keyword_weight_b)
//   phi[j] = keyword_weight[j] * keyword_phi[j] + (1 - keyword_weight[j]) * regular_phi[j]
//   phi[k] = regular_phi[k] for k > J
//   theta[d] ~ Dirichlet(alpha)
//   for each token, z ~ categorical(theta[d]) and word ~ categorical(phi[z])
//
// Each token's topic and mixture component are marginalised. Departures: every token has weight 1,
// where the paper's sampler downweights frequent words; and alpha and beta, unless fixed, have
// log-normal hyperpriors, where the paper has gamma priors for alpha and fixes beta.
functions {
  #include functions/positive.stanfunctions
  #include functions/simplex.stanfunctions
  #include functions/keywords.stanfunctions
  #include functions/words.stanfunctions
}
data {
  #include data/counted.stan
  #include data/topics.stan
  #include data/keywords.stan
  #include data/proportions.stan
}
transformed data {
  #include transformed_data/cells.stan
  #include transformed_data/keywords.stan
}
parameters {
  row_vector[learn_alpha * K] alpha_raw;
  row_vector[learn_beta] beta_raw;
  row_vector[M] keyword_raw;
  matrix[D, K] theta_raw;
  matrix[K, V] phi_raw;
}
transformed parameters {
  #include transformed_parameters/topics.stan       // beta, phi and log_phi
  #include transformed_parameters/keywords.stan     // keyword_weight and log_keyword_phi
  #include transformed_parameters/proportions.stan  // alpha, theta and log_theta
}
model {
  matrix[K, V] log_regular_phi = compute_log_regular_phi(
      log_phi, keyword_weight, keyword_logits, KeywordWord, KeywordFirst, KeywordLast);

  beta ~ lognormal(log(beta_median), beta_log_sd);
  alpha ~ lognormal(log(alpha_median), alpha_log_sd);
  keyword_weight ~ beta(keyword_weight_a, keyword_weight_b);
  log_keyword_phi ~ ragged_dirichlet_from_logs(keyword_beta, KeywordCounts);
  log_regular_phi ~ symmetric_dirichlet_from_logs(beta);
  log_theta ~ dirichlet_from_logs(alpha);
  Freq ~ admixture(theta, phi, Word, First, Last, Cell);
}
