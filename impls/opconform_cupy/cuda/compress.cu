// From dense to sparse. For `marks` and `starts`, see indices.cu.
#include "pattern.cuh"

// One bit for each cell, so that the dense array is read once. Lane k keeps the warp's k-th ballot.
template <class Word> __global__ void mask_nonzero(unsigned* masks, Size* marks, Truth cells, Size size) {
  constexpr int RUN = WARP * WARP, IN_FLIGHT = 16;
  for (Size run = warp_index() * RUN; run < size; run += warp_count() * RUN) {
    unsigned mask = 0;
    for (int step = 0; step < WARP && run + step * WARP < size; step += IN_FLIGHT) {
      Word words[IN_FLIGHT];
#pragma unroll
      for (int k = 0; k < IN_FLIGHT; ++k) {
        const Size at = run + (step + k) * WARP + lane_index();
        words[k] = at < size ? ((const Word*)cells.data)[at] : 0;
      }
#pragma unroll
      for (int k = 0; k < IN_FLIGHT; ++k) {
        const unsigned ballot = __ballot_sync(ALL_LANES, cells.holds(words[k]));
        if (step + k == lane_index()) mask = ballot;
      }
    }
    const Size group = run / WARP + lane_index();
    if (group * WARP < size) {
      masks[group] = mask;
      marks[group + 1] = __popc(mask);
    }
  }
}

template <class Word>
__global__ void fill_csr(void* values, Pattern csr, const void* cells, const unsigned* masks, const Size* starts,
                         Size groups) {
  for_each(csr.rows + 1, [&](Size row) {
    const Size cell = row * csr.width.value, group = cell / WARP;
    const unsigned earlier = (1u << cell % WARP) - 1;
    csr.indptr.set(row, starts[group] + (earlier ? __popc(masks[group] & earlier) : 0));
  });
  for_each(groups, [&](Size group) {
    Size entry = starts[group];
    for (unsigned mask = masks[group]; mask; mask &= mask - 1, ++entry) {
      const Size cell = group * WARP + __ffs(mask) - 1;
      ((Word*)values)[entry] = ((const Word*)cells)[cell];
      csr.indices.set(entry, cell - csr.width.divide(cell) * csr.width.value);
    }
  });
}

template <class Word> __global__ void mark_nonzero_rows(Size* marks, Truth cells, Divisor row_length, Size size) {
  const Word* words = (const Word*)cells.data;
  const bool aligned = are_aligned(words) && row_length.value % PER_PACK<Word> == 0;
  for_packs<PER_PACK<Word>>(thread_index(), thread_count(), size, aligned, [&](auto width, Size at) {
    constexpr int N = decltype(width)::value;
    const Pack<Word, N> pack = *(const Pack<Word, N>*)(words + at);
    Word bits = 0;
#pragma unroll
    for (int k = 0; k < N; ++k) bits |= pack.at[k];
    if (cells.holds(bits)) marks[row_length.divide(at) + 1] = 1;
  });
}
