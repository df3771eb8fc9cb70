// Joining csr tensors, and cutting a window out of one. For `marks` and `starts`, see indices.cu.
#include "pattern.cuh"

// Puts the pattern of `part` into `whole`, from row `top` and entry `first` on.
__global__ void place_pattern(Pattern whole, Pattern part, Size top, Size first) {
  for_each(part.rows + 1, [&](Size row) { whole.indptr.set(top + row, first + part.indptr[row]); });
  for_each(part.stored, [&](Size entry) { whole.indices.set(first + entry, part.indices[entry]); });
}

// For each row from `top` on: its first entry in the columns from `left` up to `right`, and their number.
__global__ void find_window(Size* firsts, Size* marks, Pattern source, Size top, Size rows, Size left, Size right) {
  for_each(rows, [&](Size row) {
    const Size first = source.seek(top + row, left);
    firsts[row] = first;
    marks[row + 1] = source.indices.lower_bound(first, source.start(top + row + 1), right) - first;
  });
}

// `window` has its int64 row starts, and gets its indices here. `indptr` gets the starts in the indices' type.
template <class Word>
__global__ void fill_window(void* out, Pattern window, Indices indptr, const void* values, Indices columns,
                            const Size* firsts, Size left) {
  for_each(window.rows + 1, [&](Size row) { indptr.set(row, window.indptr[row]); });
  for_entries(window, [&](Size row, Size entry) {
    const Size from = firsts[row] + entry - window.indptr[row];
    window.indices.set(entry, columns[from] - left);
    ((Word*)out)[entry] = ((const Word*)values)[from];
  });
}
