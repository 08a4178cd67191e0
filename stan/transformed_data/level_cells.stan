// Each pair's column among the V * A of all levels, and its Cell as in cells.stan.
array[N] int Column;
array[N > 0.1 * D * V * A ? N : 0] int Cell;
for (n in 1:N) {
  Column[n] = Word[n] + V * (Level[Doc[n]] - 1);
}
for (n in 1:size(Cell)) {
  Cell[n] = Doc[n] + D * (Column[n] - 1);
}
