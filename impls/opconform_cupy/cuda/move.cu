// Kernels that only move data. They depend on the size of a Word, not on the element type.
#include "pattern.cuh"

using Quad = Pack<unsigned, 4>;

constexpr int MAX_RANK = 8;

// Two views of one shape. The innermost axis comes first, and strides are in bytes.
struct Walk {
  char* target;
  const char* source;
  Size rank;
  struct { Divisor length; Size target_stride, source_stride; } axes[MAX_RANK];
};

template <class Word> __global__ void copy_strided(Walk walk, Size size) {
  for_each(size, [&](Size rest) {
    char* target = walk.target;
    const char* source = walk.source;
#pragma unroll
    for (int axis = 0; axis < MAX_RANK; ++axis) {
      if (axis == walk.rank) break;
      const Size outer = walk.axes[axis].length.divide(rest), step = rest - outer * walk.axes[axis].length.value;
      target += step * walk.axes[axis].target_stride;
      source += step * walk.axes[axis].source_stride;
      rest = outer;
    }
    *(Word*)target = *(const Word*)source;
  });
}

// out[o, i, j] = table[o, positions[i], j], where the table's middle axis has `length`.
template <class Word>
__global__ void gather(void* out, const void* table, const Size* __restrict__ positions, Divisor picks,
                       Size length, Divisor inner, Size size) {
  constexpr int WORDS_IN_FLIGHT = 4, TILE = BLOCK * WORDS_IN_FLIGHT;
  for (Size first = Size(blockIdx.x) * TILE + threadIdx.x; first < size; first += Size(gridDim.x) * TILE) {
    // Each word takes two dependent loads, so all are started before any is stored.
    Word words[WORDS_IN_FLIGHT];
#pragma unroll
    for (int k = 0; k < WORDS_IN_FLIGHT; ++k) {
      const Size at = lesser(first + k * BLOCK, size - 1), slice = inner.divide(at), outer = picks.divide(slice);
      const Size source = outer * length + positions[slice - outer * picks.value];
      words[k] = ((const Word*)table)[at + (source - slice) * inner.value];
    }
#pragma unroll
    for (int k = 0; k < WORDS_IN_FLIGHT; ++k)
      if (first + k * BLOCK < size) ((Word*)out)[first + k * BLOCK] = words[k];
  }
}

__global__ void count_taken(Size* counts, Pattern source, const Size* rows, Size size) {
  for_each(size, [&](Size at) { counts[at + 1] = source.start(rows[at] + 1) - source.start(rows[at]); });
}

// `taken` has its int64 row starts, and gets its indices here. `indptr` gets the starts in the indices' type.
template <class Word>
__global__ void take_rows(void* out, Pattern taken, Indices indptr, const void* values, Pattern source,
                          const Size* rows) {
  for_each(taken.rows + 1, [&](Size row) { indptr.set(row, taken.indptr[row]); });
  for_entries(taken, [&](Size row, Size entry) {
    const Size from = source.indptr[rows[row]] + entry - taken.indptr[row];
    const Word word = ((const Word*)values)[from];
    taken.indices.set(entry, source.indices[from]);
    ((Word*)out)[entry] = word;
  });
}
