row_vector[M] keyword_logits;
row_vector[J] keyword_weight;
row_vector[M] log_keyword_phi;  // the J distributions, concatenated
if (J > 0) {
  row_vector[M] log_keyword_cells = to_vector(log_phi)[KeywordCell]';
  keyword_logits = keyword_logits_jacobian(keyword_raw, keyword_start);
  row_vector[M] log_products = log_keyword_cells + keyword_logits - log1p_exp(keyword_logits);
  keyword_weight = exp(log_products) * KeywordIndicators;
  log_keyword_phi = log_products - log(keyword_weight)[KeywordTopic];
  // From phi and the fractions to keyword_weight, keyword_phi and regular_phi.
  jacobian += sum(log_keyword_cells) - dot_product(KeywordCounts - 1, log(keyword_weight))
              - (V - 1) * sum(log1m(keyword_weight));
}
