// Latent Dirichlet allocation (Blei, Ng and Jordan 2003). Generative model:
//
//   phi[k]   ~ Dirichlet(beta)    (K, V) topic-word probabilities
//   theta[d] ~ Dirichlet(alpha)   (D, K) topic proportions
//   for each token, z ~ categorical(theta[d]) and word ~ categorical(phi[z])
//
// The topic assignments z are marginalised: p(word = v | d) = theta[d] * phi[:, v].
// This is the paper's smoothed model, with one departure: the concentrations alpha and beta,
// unless fixed, have log-normal hyperpriors, where the paper uses point estimates.
functions {
  #include functions/positive.stanfunctions
  #include functions/simplex.stanfunctions
  #include functions/words.stanfunctions
}
data {
  #include data/counted.stan
  #include data/topics.stan
  #include data/proportions.stan
}
transformed data {
  #include transformed_data/cells.stan
}
parameters {
  row_vector[learn_alpha * K] alpha_raw;
  row_vector[learn_beta] beta_raw;
  matrix[D, K] theta_raw;
  matrix[K, V] phi_raw;
}
transformed parameters {
  #include transformed_parameters/topics.stan       // beta, phi and log_phi
  #include transformed_parameters/proportions.stan  // alpha, theta and log_theta
}
model {
  beta ~ lognormal(log(beta_median), beta_log_sd);
  alpha ~ lognormal(log(alpha_median), alpha_log_sd);
  log_phi ~ symmetric_dirichlet_from_logs(beta);
  log_theta ~ dirichlet_from_logs(alpha);
  Freq ~ admixture(theta, phi, Word, First, Last, Cell);
}
