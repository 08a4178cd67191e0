array[M] int KeywordCell;  // each keyword's column-major index in phi
matrix[M, J] KeywordIndicators = rep_matrix(0, M, J);  // 1 in the column of its topic
row_vector[J] KeywordCounts = rep_row_vector(0, J);
for (m in 1:M) {
  KeywordCell[m] = KeywordTopic[m] + K * (KeywordWord[m] - 1);
  KeywordIndicators[m, KeywordTopic[m]] = 1;
  KeywordCounts[KeywordTopic[m]] += 1;
}
