// The word frequencies that all topics share.
real<lower=0> background_sd;  // of their logits
// The warm start.
matrix[1, W] background_precision, background_information;
matrix[1, W] background_warp_centre, background_warp_slope, background_warp_scale;
vector[1] background_shift_mean, background_shift_precision;
row_vector[W] word_totals, word_shrinkage;
