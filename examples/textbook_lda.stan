// The baseline: LDA as it is usually first written in Stan, with simplex
// parameters and one log_sum_exp for every token.
data {
  int<lower=1> K;
  int<lower=1> V;
  int<lower=1> D;
  int<lower=0> N;
  array[N] int<lower=1, upper=D> Doc;
  array[N] int<lower=1, upper=V> Word;
  real<lower=0> alpha;
  real<lower=0> beta;
}
parameters {
  array[D] simplex[K] theta;
  array[K] simplex[V] phi;
}
model {
  for (d in 1:D) {
    theta[d] ~ dirichlet(rep_vector(alpha, K));
  }
  for (k in 1:K) {
    phi[k] ~ dirichlet(rep_vector(beta, V));
  }
  for (n in 1:N) {
    vector[K] by_topic;
    for (k in 1:K) {
      by_topic[k] = log(theta[Doc[n], k]) + log(phi[k, Word[n]]);
    }
    target += log_sum_exp(by_topic);
  }
}
