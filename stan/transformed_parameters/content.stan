real level_sd = positive_jacobian(level_sd_raw, level_sd_start, level_sd_start_sd);
real interaction_sd
    = positive_jacobian(interaction_sd_raw, interaction_sd_start, interaction_sd_start_sd);
matrix[1, V * (A - 1)] level_effects = normal_cells_jacobian(
    level_effects_raw, rep_matrix(0, 1, V * (A - 1)), level_sd,
    level_effects_precision, level_effects_information);
matrix[K, V * (A - 1)] deviation_means = rep_matrix(1, K, 1) * level_effects;
matrix[K, V * (A - 1)] deviations = normal_cells_jacobian(
    deviations_raw, deviation_means, interaction_sd, deviations_precision, deviations_information);
matrix[K, V * A] level_phi = compute_level_topics(phi, deviations, LevelContrasts);
