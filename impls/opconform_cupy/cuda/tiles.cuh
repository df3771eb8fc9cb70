// Streaming a sparse tensor beside dense ones: a block expands one tile at a time in shared memory.
#pragma once
#include "pattern.cuh"

constexpr int TILE_BYTES = 16384;

// The block visits each stored value whose cell, counted along the rows, is from `begin` up to `end`.
template <class F> __device__ void for_stored_cells(const Pattern& pattern, Size begin, Size end, F visit) {
  const Size width = pattern.width.value;
  const Size top = pattern.width.divide(begin), bottom = pattern.width.divide(end - 1);
  const Size before = begin - top * width, after = (bottom + 1) * width - end;
  if (pattern.indptr.data) {
    const Size first = before ? pattern.seek(top, before) : pattern.indptr[top];
    const Size last = after ? pattern.seek(bottom, width - after) : pattern.indptr[bottom + 1];
#pragma unroll 1
    for (Size entry = first + threadIdx.x; entry < last; entry += BLOCK)
      visit(pattern.row_between(entry, top, bottom) * width + pattern.indices[entry], entry);
    return;
  }
  const Size low = pattern.seek(0, top);
  const Size high = pattern.indices.lower_bound(low, lesser(low + bottom - top + 1, pattern.stored), bottom + 1);
  if (low == high) return;
  const Size first = low * width + (pattern.indices[low] == top ? before : 0);
  const Size last = high * width - (pattern.indices[high - 1] == bottom ? after : 0);
#pragma unroll 1
  for (Size entry = first + threadIdx.x; entry < last; entry += BLOCK) {
    const Size slot = pattern.width.divide(entry);
    visit((pattern.indices[slot] - slot) * width + entry, entry);
  }
}

// Calls `visit(width, cell, pack)` for every cell, with `value_of(entry)` or zero in packs of up to N.
template <class Cell, int N, class V, class F>
__device__ void for_expanded(const Pattern& pattern, Size size, bool aligned, V value_of, F visit) {
  constexpr int CELLS = TILE_BYTES / 16 * N;
  __shared__ Pack<Cell, N> packs[CELLS / N];
  Cell* tile = packs[0].at;
  for (Size begin = Size(blockIdx.x) * CELLS; begin < size; begin += Size(gridDim.x) * CELLS) {
    const Size count = lesser<Size>(CELLS, size - begin);
    for (int at = threadIdx.x; at * N < count; at += BLOCK) packs[at] = Pack<Cell, N>{};
    __syncthreads();  // The tile is clear.
    for_stored_cells(pattern, begin, begin + count, [&](Size cell, Size entry) {
      tile[cell - begin] = value_of(entry);
    });
    __syncthreads();  // The tile is filled.
    for_packs<N>(threadIdx.x, BLOCK, count, aligned, [&](auto width, Size at) {
      visit(width, begin + at, load<decltype(width)::value>(tile, at));
    });
    __syncthreads();  // The tile has been read.
  }
}
