// Requires the (P, K) coefficients weights = weights_start + weights_start_sd .* weights_raw.
// It adds to them the part of their scale that is due to the groups.
matrix[GroupingCount, K] group_sd;
matrix[G, K] group_uncentred;
matrix[G, K] group_effects;
if (G > 0) {
  // A linear map, which widens only the contrasts between topics.
  matrix[P, K] confounded = weights_confounded_sd .* weights_raw;
  weights += subtract_row_means(confounded);
  group_sd = group_sd_start .* exp(group_sd_start_sd .* group_sd_raw);
  jacobian += sum(group_sd_start_sd .* group_sd_raw);
  matrix[G, K] prior_variance = square(group_sd[Grouping]);
  matrix[G, K] estimate = group_estimate - GroupDesign * (weights - weights_start);
  group_uncentred = shrunken_rows_jacobian(group_raw, prior_variance, estimate, group_information);
  group_effects = subtract_row_means(group_uncentred);
}
