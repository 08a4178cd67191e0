// The periods of a dynamic model, and the priors of its standard deviations.
int<lower=1> K;
int<lower=1> T;  // periods
int<lower=1> W;  // vocabulary size. The counts have W columns per period, so V = W * T.
array[D] int<lower=1, upper=T> Period;
real<lower=0> shares_sd;  // of the logits of topic prevalence
// A standard deviation is learned, with a log-normal prior, or else fixed at its start.
int<lower=0, upper=1> learn_contrast, learn_drift, learn_share_drift, learn_spread;
real<lower=0> contrast_median, drift_median, share_drift_median, spread_median;
real<lower=0> contrast_log_sd, drift_log_sd, share_drift_log_sd, spread_log_sd;
// The warm start.
real<lower=0> contrast_start, drift_start, share_drift_start, spread_start;
real<lower=0> contrast_start_sd, drift_start_sd, share_drift_start_sd, spread_start_sd;
matrix[D, K] theta_precision, theta_information;
matrix[D, K] theta_warp_centre, theta_warp_slope, theta_warp_scale;
vector[D] theta_shift_mean, theta_shift_precision;
