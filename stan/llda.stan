// Labeled LDA (Ramage, Hall, Nallapati and Manning 2009). Generative model:
//
//   phi[k]   ~ Dirichlet(beta)            (K, V) one topic for each label
//   theta[d] ~ Dirichlet(alpha .* y[d])   (D, K) proportions, which are 0 where y is 0
//   for each token, z ~ categorical(theta[d]) and word ~ categorical(phi[z])
//
// y[d, k] is 1 if document d has label k. The assignments z are marginalised. Only the C permitted
// cells of theta, where y is 1, have parameters.
// Unlabelled documents are not in the likelihood. Their rows of theta are 0 here, and the wrapper
// draws them given each draw of phi and alpha.
// Departures: an optional background topic has y = 1 in every document; and alpha and beta, unless
// fixed, have log-normal hyperpriors.
functions {
  #include functions/positive.stanfunctions
  #include functions/simplex.stanfunctions
  #include functions/varying_simplex.stanfunctions
  #include functions/permitted_cells.stanfunctions
}
data {
  #include data/counted.stan
  #include data/topics.stan
  int<lower=1, upper=D> L;
  array[L] int<lower=1, upper=D> Labelled;  // the labelled documents
  // The permitted cells. Those of document Labelled[l] are CellOffset[l] to CellOffset[l + 1] - 1.
  int<lower=L> C;
  array[L + 1] int<lower=1, upper=C + 1> CellOffset;
  array[C] int<lower=1, upper=L> CellRow;
  array[C] int<lower=1, upper=K> CellTopic;
  int<lower=0, upper=1> learn_alpha;  // otherwise alpha is alpha_start
  real<lower=0> alpha_median, alpha_log_sd;  // of its log-normal prior
  // The warm start.
  row_vector<lower=0>[K] alpha_start, alpha_start_sd;
  matrix[C, 1] theta_start, theta_start_sd;
  vector[L] theta_total_shape, theta_total_rate;
  real theta_tail_compression;
}
transformed data {
  array[L] int LabelledFirst = First[Labelled];
  array[L] int LabelledLast = Last[Labelled];
  // Labels differ in their numbers of documents, so each alpha_raw has its own scale.
  row_vector[learn_alpha * K] alpha_scale = head(alpha_start_sd, learn_alpha * K);
}
parameters {
  row_vector[learn_alpha * K] alpha_raw;
  row_vector[learn_beta] beta_raw;
  matrix[C, 1] theta_raw;
  matrix[K, V] phi_raw;
}
transformed parameters {
  #include transformed_parameters/topics.stan  // beta, phi and log_phi
  row_vector[K] alpha = positive_vector_jacobian(alpha_scale .* alpha_raw, alpha_start, 1);
  matrix[C, 1] concentration = rep_matrix(alpha[CellTopic]', 1);
  vector[C] log_cell_theta = ragged_log_simplex_rows_jacobian(
      theta_raw, concentration, theta_tail_compression, theta_start, theta_start_sd,
      theta_total_shape, theta_total_rate, CellRow, CellOffset);
  vector[C] cell_theta = exp(log_cell_theta);
}
model {
  beta ~ lognormal(log(beta_median), beta_log_sd);
  alpha ~ lognormal(log(alpha_median), alpha_log_sd);
  log_phi ~ symmetric_dirichlet_from_logs(beta);
  log_cell_theta ~ ragged_dirichlet_from_logs(to_vector(concentration), CellOffset);
  Freq ~ restricted_admixture(cell_theta, phi, CellTopic, CellOffset, Word, LabelledFirst,
                              LabelledLast);
}
generated quantities {
  matrix[D, K] theta = rep_matrix(0, D, K);
  for (c in 1:C) {
    theta[Labelled[CellRow[c]], CellTopic[c]] = cell_theta[c];
  }
}
