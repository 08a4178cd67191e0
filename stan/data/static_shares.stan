// Logistic-normal proportions theta, around the topic prevalence `shares`.
real<lower=0> shares_sd;  // of the logits of shares
int<lower=0, upper=1> learn_spread;  // otherwise spread is spread_start
real<lower=0> spread_median, spread_log_sd;  // of its log-normal prior
// The warm start.
real<lower=0> spread_start, spread_start_sd;
matrix[1, K] shares_precision, shares_information;
matrix[1, K] shares_warp_centre, shares_warp_slope, shares_warp_scale;
vector[1] shares_shift_mean, shares_shift_precision;
matrix[D, K] theta_precision, theta_information;
matrix[D, K] theta_warp_centre, theta_warp_slope, theta_warp_scale;
vector[D] theta_shift_mean, theta_shift_precision;
