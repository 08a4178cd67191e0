// Standard deviations of the topics (contrast), of their change over time (drift), of the change
// in prevalence (share_drift), and of the documents' logits (spread).
real contrast = positive_jacobian(contrast_raw, contrast_start, contrast_start_sd);
real drift = positive_jacobian(drift_raw, drift_start, drift_start_sd);
real share_drift = positive_jacobian(share_drift_raw, share_drift_start, share_drift_start_sd);
real spread = positive_jacobian(spread_raw, spread_start, spread_start_sd);
