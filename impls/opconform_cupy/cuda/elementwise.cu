// A formula applied to dense arrays, to a dense and a sparse tensor, or to the union of two sparse ones.
// `out` may be one of the operands, so no pointer is restricted.
#include "formulas.cuh"
#include "tiles.cuh"

template <class Formula, class C, int N>
__device__ Pack<C, N> evaluate(Pack<C, N> a, Pack<C, N> b, Pack<C, N> c, C p, C q, C r) {
#pragma unroll
  for (int k = 0; k < N; ++k) a.at[k] = Formula::apply(a.at[k], b.at[k], c.at[k], p, q, r);
  return a;
}

template <class Formula, class T>
__global__ void map(T* out, bool add, const T* a, const T* b, const T* c, Size size,
                    Compute<T> p, Compute<T> q, Compute<T> r) {
  for_packs<PER_PACK<T>>(thread_index(), thread_count(), size, are_aligned(out, a, b, c), [&](auto width, Size at) {
    constexpr int N = decltype(width)::value;
    store(out, at, evaluate<Formula>(load<N>(a, at), load_or_zeros<N>(b, at), load_or_zeros<N>(c, at), p, q, r), add);
  });
}

template <class Formula, class T>
__global__ void map_mixed(T* out, bool add, const T* dense, const T* values, Pattern pattern, bool sparse_first,
                          Size size, Compute<T> p, Compute<T> q, Compute<T> r) {
  const auto value_of = [&](Size entry) { return values[entry]; };
  for_expanded<T, PER_PACK<T>>(pattern, size, are_aligned(out, dense), value_of, [&](auto width, Size at, auto cells) {
    const auto other = load_or_zeros<decltype(width)::value>(dense, at);
    const auto a = sparse_first ? cells : other, b = sparse_first ? other : cells;
    store(out, at, evaluate<Formula>(a, b, {}, p, q, r), add);
  });
}

// Row `i` of `out` comes from rows `a_slots[i]` and `b_slots[i]`. A slot of -1 stands for zeros.
template <class Formula, class T>
__global__ void map_union(T* out, const T* a, Indices a_slots, const T* b, Indices b_slots, Divisor row_length,
                          Size size, Compute<T> p, Compute<T> q, Compute<T> r) {
  const bool aligned = are_aligned(out, a, b) && row_length.value % PER_PACK<T> == 0;
  for_packs<PER_PACK<T>>(thread_index(), thread_count(), size, aligned, [&](auto width, Size at) {
    const Size row = row_length.divide(at);
    const auto operand = [&](const T* values, Size slot) {
      return load_or_zeros<decltype(width)::value>(slot < 0 ? nullptr : values, at + (slot - row) * row_length.value);
    };
    store(out, at, evaluate<Formula>(operand(a, a_slots[row]), operand(b, b_slots[row]), {}, p, q, r), false);
  });
}
