// Dirichlet-Bernoulli alignment (Yang, Zha and Hu 2009). Generative model:
//
//   phi[k]   ~ Dirichlet(beta)    word distribution of class k
//   theta[d] ~ Dirichlet(alpha)   class proportions of document d
//   for each instance (such as a sentence), z ~ categorical(theta[d]); its words come from phi[z]
//   intercept[k] ~ normal and slope[k] ~ lognormal
//   y[d, k]  ~ Bernoulli(inv_logit(intercept[k] + slope[k] * zbar[d, k]))
//
// zbar[d] is the proportion of d's instances in each class. Assignments are marginalised: exactly
// for documents with few instances, otherwise by a Gaussian approximation.
// Departures: the intercept, without which an absent class has label probability 1/2; the label
// log likelihood is multiplied by `weight`, which is 1 in the paper; the coefficients and phi
// have priors; and alpha and beta, unless fixed, have log-normal hyperpriors.
functions {
  #include functions/positive.stanfunctions
  #include functions/simplex.stanfunctions
  #include functions/mixture.stanfunctions
  #include functions/labels.stanfunctions
}
data {
  int<lower=1> D, V;
  int<lower=1> I;  // instances. Instance i has the (instance, word) pairs First[i] to Last[i].
  int<lower=1> N;
  array[N] int<lower=1, upper=V> Word;
  vector<lower=0>[N] Freq;
  array[I] int First, Last;
  array[I] int<lower=1, upper=D> InstanceDoc;
  #include data/topics.stan
  #include data/proportions.stan
  real intercept_mean;
  real<lower=0> intercept_sd, slope_median, slope_log_sd;
  real<lower=0> weight;
  // The labelled documents: see functions/labels.stanfunctions.
  int<lower=0> ExactCount, ApproximateCount, MaxInstances, CountVectors;
  matrix[K, ExactCount] ExactLabels;
  array[MaxInstances + 1] int ActiveCounts, RowOffsets;
  array[MaxInstances, ExactCount] int InstanceIndices;
  matrix[CountVectors, K] ZbarValues;
  array[K, CountVectors] int Predecessors;
  matrix[K, ApproximateCount] ApproximateLabels;
  array[ApproximateCount] int FirstInstance, LastInstance;
  // The warm start of each (intercept, log slope): its location, and a Cholesky factor of its
  // covariance.
  matrix[2, K] label_start;
  array[K] matrix[2, 2] label_start_factor;
}
parameters {
  row_vector[learn_alpha * K] alpha_raw;
  row_vector[learn_beta] beta_raw;
  matrix[2, K] label_raw;
  matrix[D, K] theta_raw;
  matrix[K, V] phi_raw;
}
transformed parameters {
  #include transformed_parameters/topics.stan       // beta, phi and log_phi
  #include transformed_parameters/proportions.stan  // alpha, theta and log_theta
  row_vector[K] intercept, slope;
  {
    matrix[2, K] unconstrained;
    for (k in 1:K) {
      unconstrained[:, k] = label_start[:, k] + label_start_factor[k] * label_raw[:, k];
    }
    intercept = unconstrained[1];
    slope = exp(unconstrained[2]);
    jacobian += sum(unconstrained[2]);
  }
}
model {
  // For each instance: log p(z, words), log p(words) and p(z | words).
  matrix[I, K] log_class_priors = log_theta[InstanceDoc];
  matrix[K, I] log_joint
      = log_class_priors' + compute_log_likelihoods(log_phi, Freq, Word, First, Last);
  row_vector[I] log_marginals = compute_log_marginals(log_joint);
  matrix[K, I] class_probs = exp(log_joint - rep_vector(1, K) * log_marginals);

  beta ~ lognormal(log(beta_median), beta_log_sd);
  alpha ~ lognormal(log(alpha_median), alpha_log_sd);
  log_phi ~ symmetric_dirichlet_from_logs(beta);
  log_theta ~ dirichlet_from_logs(alpha);
  target += sum(log_marginals);
  intercept ~ normal(intercept_mean, intercept_sd);
  slope ~ lognormal(log(slope_median), slope_log_sd);
  if (ExactCount > 0) {
    target += weight * exact_labels_lpdf(ExactLabels | class_probs, intercept, slope, ActiveCounts,
                                         InstanceIndices, RowOffsets, ZbarValues, Predecessors);
  }
  if (ApproximateCount > 0) {
    target += weight * approximate_labels_lpdf(ApproximateLabels | class_probs, intercept, slope,
                                               FirstInstance, LastInstance);
  }
}
