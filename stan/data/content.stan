// The levels of a content covariate. Without one, A is 1 and the deviations have no columns.
int<lower=1> A;
array[D] int<lower=1, upper=A> Level;
matrix[A, A - 1] LevelContrasts;  // orthonormal columns that each sum to zero
// A standard deviation is learned, with a log-normal prior, or else fixed at its start.
int<lower=0, upper=1> learn_level_sd, learn_interaction_sd;
real<lower=0> level_sd_median, level_sd_log_sd, interaction_sd_median, interaction_sd_log_sd;
// The warm start.
real<lower=0> level_sd_start, level_sd_start_sd, interaction_sd_start, interaction_sd_start_sd;
matrix[1, V * (A - 1)] level_effects_precision, level_effects_information;
matrix[K, V * (A - 1)] deviations_precision, deviations_information;
