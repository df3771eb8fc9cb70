// csr @ table and csr.T @ table, added atomically to `sums`. Threads get equal numbers of entries.
// For a row_sparse table the host swaps indices for slots: those of the csr's columns, or `row_slots`
// for its rows when transposed. A slot of -1 is an unstored row, which contributes nothing.
#include "atomics.cuh"
#include "pattern.cuh"

// Without a vector this sums the rows, or the columns.
template <class T>
__global__ void csr_times_vector(Compute<T>* sums, const T* __restrict__ values, Pattern csr,
                                 const T* __restrict__ vector, bool transposed, const Size* row_slots) {
  using C = Compute<T>;
  for_entries_by_warp(csr, [&](Size row, Size entry, bool live) {
    C term = 0;
    if (live) {
      const Size slot = transposed ? (row_slots ? row_slots[row] : row) : vector ? csr.indices[entry] : 0;
      if (slot >= 0) term = vector ? times(C(values[entry]), C(vector[slot])) : C(values[entry]);
    }
    if (transposed) {
      if (live) add_to(sums + csr.indices[entry], term);
      return;
    }
    // A segmented sum: each lane gathers the terms from its own to the end of its row in this warp.
    const int following = live ? int(lesser<Size>(csr.indptr[row + 1] - entry, WARP - lane_index())) : 0;
#pragma unroll
    for (int reach = 1; reach < WARP; reach *= 2) {
      const C later = __shfl_down_sync(ALL_LANES, term, reach);
      if (reach < following) term = plus(term, later);
    }
    if (live && (lane_index() == 0 || entry == csr.indptr[row])) add_to(sums + row, term);
  });
}

// Adjacent threads take adjacent columns of the table, for the same `span` entries.
template <class T>
__global__ void csr_times_matrix(Compute<T>* sums, const T* __restrict__ values, Pattern csr,
                                 const T* __restrict__ table, bool transposed, const Size* row_slots,
                                 Divisor columns, Size span) {
  using C = Compute<T>;
  const Size n = columns.value, spans = (csr.stored + span - 1) / span;
  const bool aligned = are_aligned(sums, table) && n % 4 == 0;
  for_packs<4>(thread_index(), thread_count(), spans * n, aligned, [&](auto width, Size at) {
    constexpr int N = decltype(width)::value;
    const Size unit = columns.divide(at), column = at - unit * n, last = lesser((unit + 1) * span, csr.stored);
    const auto weighted = [&](Pack<C, N> sum, Size entry, Pack<C, N> terms) {
      const C weight = C(values[entry]);
#pragma unroll
      for (int k = 0; k < N; ++k) sum.at[k] += weight * terms.at[k];
      return sum;
    };
    for (Size first = unit * span, row = -1, stop; first < last; first = stop) {
      row = csr.row_of(first, row);
      stop = lesser(csr.indptr[row + 1], last);
      if (!transposed) {
        Pack<C, N> sum{};
#pragma unroll 4
        for (Size entry = first; entry < stop; ++entry) {
          const Size slot = csr.indices[entry];
          if (slot >= 0) sum = weighted(sum, entry, load<N>(table, slot * n + column));
        }
        add_to(sums + row * n + column, sum);
      } else if (const Size slot = row_slots ? row_slots[row] : row; slot >= 0) {
        const auto terms = load<N>(table, slot * n + column);
        for (Size entry = first; entry < stop; ++entry)
          add_to(sums + csr.indices[entry] * n + column, weighted({}, entry, terms));
      }
    }
  });
}
