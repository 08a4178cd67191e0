row_vector[learn_contrast] contrast_raw;
row_vector[learn_drift] drift_raw;
row_vector[learn_share_drift] share_drift_raw;
row_vector[learn_spread] spread_raw;
