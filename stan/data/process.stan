// Gaussian processes over the periods.
int<lower=1, upper=5> kernel;  // see evaluate_kernel
vector<lower=0>[T] times;  // since the first period, in units of the mean interval
real<lower=0> cycle;  // period of the periodic kernel
real<lower=0> jitter;
int<lower=1, upper=T> M;  // number of inducing periods
array[M] int<lower=1, upper=T> Inducing;
int<lower=0, upper=1> learn_lengthscale;  // otherwise it is lengthscale_start
real<lower=0> lengthscale_median, lengthscale_log_sd;  // of its log-normal prior
// The warm start.
real<lower=0> lengthscale_start, lengthscale_start_sd;
matrix[M, M] phi_axes, phi_basis, shares_axes, shares_basis;
array[K] matrix[W, M] phi_precision, phi_information;
row_vector[M] phi_constant_coordinates;
matrix[K, M] shares_precision, shares_information;
