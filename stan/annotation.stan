// Content-relevant annotations (Iwata, Yamada and Ueda 2009). Generative model:
//
//   words follow LDA; zbar[d] is the proportion of d's tokens assigned to each topic
//   psi[k], background ~ Dirichlet(gamma)    distributions over G tags
//   relevance          ~ Beta(relevance_a, relevance_b)
//   with probability `relevance`, z ~ categorical(zbar[d]) and tag ~ categorical(psi[z]);
//   otherwise tag ~ categorical(background)
//
// relevance = 1 gives Corr-LDA (Blei and Jordan 2003). Topic assignments are marginalised.
// Departures: a document's tags are treated as independent given its words, which is exact for
// one tag; and alpha and beta, unless fixed, have log-normal hyperpriors.
functions {
  #include functions/positive.stanfunctions
  #include functions/simplex.stanfunctions
  #include functions/assignments.stanfunctions
}
data {
  #include data/counted.stan
  #include data/topics.stan
  #include data/proportions.stan
  int<lower=1> G;  // distinct tags
  int<lower=1> M;  // document TagDoc[m] has tag Tag[m], TagFreq[m] times
  array[M] int<lower=1, upper=D> TagDoc;
  array[M] int<lower=1, upper=G> Tag;
  vector<lower=1>[M] TagFreq;
  real<lower=0> gamma;
  int<lower=0, upper=1> learn_relevance;  // otherwise relevance is relevance_start
  real<lower=0> relevance_a, relevance_b;  // of its beta prior
  // The warm start. The sources of tags are the K topics and, last, the background.
  real relevance_start, relevance_start_sd;  // the standard deviation is of its logit
  matrix[K + 1, G] sources_start, sources_start_sd;
  vector[K + 1] sources_total_shape, sources_total_rate;
  row_vector[G] sources_column_totals;
  real sources_tail_compression, sources_column_offset, sources_column_shrinkage;
}
transformed data {
  #include transformed_data/cells.stan
}
parameters {
  row_vector[learn_alpha * K] alpha_raw;
  row_vector[learn_beta] beta_raw;
  vector[learn_relevance] relevance_raw;
  matrix[K + 1, G] sources_raw;
  matrix[D, K] theta_raw;
  matrix[K, V] phi_raw;
}
transformed parameters {
  #include transformed_parameters/topics.stan       // beta, phi and log_phi
  #include transformed_parameters/proportions.stan  // alpha, theta and log_theta
  matrix[K, G] log_psi;
  matrix[1, G] log_background;
  {
    matrix[K + 1, G] log_sources = log_topic_rows_jacobian(
        sources_raw, rep_row_vector(gamma, G), sources_tail_compression, sources_start,
        sources_start_sd, sources_total_shape, sources_total_rate, sources_column_totals,
        sources_column_offset, sources_column_shrinkage);
    log_psi = log_sources[1:K];
    log_background = log_sources[K + 1:K + 1];
  }
  matrix[K, G] psi = exp(log_psi);
  row_vector[G] background = exp(log_background[1]);
  real relevance = relevance_start;
  if (learn_relevance) {
    relevance = inv_logit(logit(relevance_start) + relevance_start_sd * relevance_raw[1]);
    jacobian += log(relevance) + log1m(relevance);
  }
}
model {
  vector[N] word_probs = compute_pair_products(theta, phi, Word, First, Last, Cell);
  matrix[D, K] zbar = compute_expected_zbar(theta, phi, word_probs, Freq, Word, First, Last);
  vector[M] content_tag_probs;
  for (m in 1:M) {
    content_tag_probs[m] = zbar[TagDoc[m]] * psi[:, Tag[m]];
  }

  beta ~ lognormal(log(beta_median), beta_log_sd);
  alpha ~ lognormal(log(alpha_median), alpha_log_sd);
  log_phi ~ symmetric_dirichlet_from_logs(beta);
  log_theta ~ dirichlet_from_logs(alpha);
  Freq ~ categorical_counts(word_probs);
  log_psi ~ symmetric_dirichlet_from_logs(gamma);
  log_background ~ symmetric_dirichlet_from_logs(gamma);
  if (learn_relevance) relevance ~ beta(relevance_a, relevance_b);
  TagFreq ~ categorical_counts(relevance * content_tag_probs + (1 - relevance) * background[Tag]');
}
