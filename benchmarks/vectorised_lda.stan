// examples/textbook_lda.stan with its likelihood as one matrix product. It has the same parameters
// and density, so NUTS takes as many leapfrog steps for as many effective samples, in less time.
data {
  int<lower=1> K, V, D;
  matrix[D, V] Counts;
  real<lower=0> alpha, beta;
}
parameters {
  array[D] simplex[K] theta;
  array[K] simplex[V] phi;
}
model {
  matrix[D, K] theta_rows;
  matrix[K, V] phi_rows;
  for (d in 1:D) {
    theta[d] ~ dirichlet(rep_vector(alpha, K));
    theta_rows[d] = theta[d]';
  }
  for (k in 1:K) {
    phi[k] ~ dirichlet(rep_vector(beta, V));
    phi_rows[k] = phi[k]';
  }
  target += dot_product(to_vector(Counts), log(to_vector(theta_rows * phi_rows)));
}
