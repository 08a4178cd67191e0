// Four-level pachinko allocation (Li and McCallum 2006). Generative model:
//
//   phi[k]        ~ Dirichlet(beta)           (K, V) topic-word probabilities
//   supertheta[d] ~ Dirichlet(alpha)          (D, S) super-topic proportions
//   branch[d, s]  ~ Dirichlet(hierarchy[s])   proportions of the K topics within super-topic s
//   for each token, s ~ categorical(supertheta[d]), z ~ categorical(branch[d, s]),
//   and word ~ categorical(phi[z])
//
// Both s and z are marginalised. Departures: hierarchy and (unless fixed) beta have log-normal
// hyperpriors, where the paper uses moment matching.
functions {
  #include functions/positive.stanfunctions
  #include functions/simplex.stanfunctions
  #include functions/words.stanfunctions
}
data {
  #include data/counted.stan
  #include data/topics.stan
  int<lower=1> S;
  real<lower=0> alpha;
  real<lower=0> hierarchy_median, hierarchy_log_sd;  // of its log-normal prior
  #include data/pachinko.stan
}
transformed data {
  #include transformed_data/cells.stan
}
parameters {
  row_vector[K * S] hierarchy_raw;
  row_vector[learn_beta] beta_raw;
  matrix[D, S] supertheta_raw;
  matrix[D, K * S] branch_raw;
  matrix[K, V] phi_raw;
}
transformed parameters {
  #include transformed_parameters/topics.stan  // beta, phi and log_phi
  // theta, supertheta and log_supertheta; then hierarchy and log_branch, which have one block of K
  // columns for each super-topic.
  #include transformed_parameters/pachinko.stan
}
model {
  matrix[D, K * S] branch = exp(log_branch);  // computed only if a statement uses it

  beta ~ lognormal(log(beta_median), beta_log_sd);
  hierarchy ~ lognormal(log(hierarchy_median), hierarchy_log_sd);
  log_phi ~ symmetric_dirichlet_from_logs(beta);
  log_supertheta ~ symmetric_dirichlet_from_logs(alpha);
  for (s in 1:S) {
    int first = (s - 1) * K + 1;
    int last = s * K;
    log_branch[:, first:last] ~ dirichlet_from_logs(hierarchy[first:last]);
  }
  Freq ~ admixture(theta, phi, Word, First, Last, Cell);
}
