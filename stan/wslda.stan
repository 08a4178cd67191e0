// Weakly supervised LDA (Guo, Xu, Cheng and Li 2009).
//
//   words follow LDA, and the first topics correspond to named classes
//   a document's binary labels y multiply its likelihood by exp(weight * y . zbar)
//
// zbar is the proportion of its tokens assigned to each topic, so this term factorises over tokens
// and the assignments are marginalised exactly. An unlabelled document, or weight = 0, gives LDA.
// The term is not a normalised distribution over labels, so weight is data.
// Departures: the paper adds the term to a variational bound; there may be more topics than
// classes; and phi and (unless fixed) alpha and beta have posteriors.
functions {
  #include functions/positive.stanfunctions
  #include functions/simplex.stanfunctions
  #include functions/words.stanfunctions
}
data {
  #include data/counted.stan
  #include data/topics.stan
  #include data/proportions.stan
  matrix<lower=0, upper=1>[D, K] Tilt;  // exp(weight * y / length), divided by its row maximum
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
  matrix[D, K] tilted_theta = theta .* Tilt;

  beta ~ lognormal(log(beta_median), beta_log_sd);
  alpha ~ lognormal(log(alpha_median), alpha_log_sd);
  log_phi ~ symmetric_dirichlet_from_logs(beta);
  log_theta ~ dirichlet_from_logs(alpha);
  Freq ~ admixture(tilted_theta, phi, Word, First, Last, Cell);
}
