vector[D] Length = rep_vector(0, D);  // tokens in each document
for (n in 1:N) {
  Length[Doc[n]] += Freq[n];
}
