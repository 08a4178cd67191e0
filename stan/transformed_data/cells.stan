// Each pair's column-major index in a (D, V) matrix. Cell is empty when at most 10% of the counts
// are non-zero, where one product per document is faster than a single dense product.
array[N > 0.1 * D * V ? N : 0] int Cell;
for (n in 1:size(Cell)) {
  Cell[n] = Doc[n] + D * (Word[n] - 1);
}
