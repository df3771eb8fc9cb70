// `picked` gets x where the condition holds and y elsewhere, and `rest` the opposite. Any of the four may be
// null, and a null input is zeros. With the output gradient as x, that is the backward pass in one read.
#include "tiles.cuh"

template <class T, int N, class Holds>
__device__ void pick(T* picked, bool add_picked, T* rest, bool add_rest, Size at, Holds holds,
                     Pack<Compute<T>, N> x, Pack<Compute<T>, N> y) {
#pragma unroll
  for (int k = 0; k < N; ++k) {
    const Compute<T> if_true = x.at[k], if_false = y.at[k];
    const bool truth = holds(k);
    x.at[k] = truth ? if_true : if_false;
    y.at[k] = truth ? if_false : if_true;
  }
  if (picked) store(picked, at, x, add_picked);
  if (rest) store(rest, at, y, add_rest);
}

// One element of the condition, whose size is that of Word, decides `span` cells.
template <class T, class Word>
__global__ void where_dense(T* picked, bool add_picked, T* rest, bool add_rest, const T* x, const T* y, Size size,
                            Truth condition, Divisor span) {
  const Word* words = (const Word*)condition.data;
  const bool aligned = are_aligned(picked, rest, x, y, words);
  for_packs<PER_PACK<T>>(thread_index(), thread_count(), size, aligned, [&](auto width, Size at) {
    constexpr int N = decltype(width)::value;
    Pack<Word, N> truth;
    if (span.value == 1) {
      truth = *(const Pack<Word, N>*)(words + at);
    } else {
#pragma unroll
      for (int k = 0; k < N; ++k) truth.at[k] = words[span.divide(at + k)];
    }
    const auto holds = [&](int k) { return condition.holds(truth.at[k]); };
    pick(picked, add_picked, rest, add_rest, at, holds, load<N>(x, at), load_or_zeros<N>(y, at));
  });
}

template <class T>
__global__ void where_sparse(T* picked, bool add_picked, T* rest, bool add_rest, const T* x, const T* y, Size size,
                             Truth condition, Pattern pattern) {
  const auto value_of = [&](Size entry) { return condition[entry]; };
  const bool aligned = are_aligned(picked, rest, x, y);
  for_expanded<unsigned char, PER_PACK<T>>(pattern, size, aligned, value_of, [&](auto width, Size at, auto truth) {
    constexpr int N = decltype(width)::value;
    // A sparse condition is mostly false, so most of x need not be read.
    bool needs_x = rest != nullptr;
#pragma unroll
    for (int k = 0; k < N; ++k) needs_x |= truth.at[k] != 0;
    const auto holds = [&](int k) { return truth.at[k] != 0; };
    pick(picked, add_picked, rest, add_rest, at, holds, load_or_zeros<N>(needs_x ? x : nullptr, at),
         load_or_zeros<N>(y, at));
  });
}
