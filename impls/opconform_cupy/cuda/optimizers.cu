// Optimizer steps. A new tensor may be the old one, so no pointer is restricted.
#include "pattern.cuh"

// p, q and r are a step's own attributes.
template <class C> struct Settings { C limit, rescale, lr, wd, p, q, r; };

// NaN passes through.
template <class C> __device__ C clipped(C x, C limit) { return x > limit ? limit : x < -limit ? -limit : x; }

// A step updates the weight w and its states a and b, given the gradient g.
#define STEP(Name, state_count)                                                    \
  struct Name {                                                                    \
    static constexpr int STATES = state_count;                                     \
    template <class C> __device__ static void apply(C&, C, C&, C&, Settings<C>);   \
  };                                                                               \
  template <class C> __device__ void Name::apply(C& w, C g, C& a, C& b, Settings<C> s)

STEP(Sgd, 0) { w -= s.lr * (clipped(s.rescale * g, s.limit) + s.wd * w); }

// p is the momentum.
STEP(SgdMom, 1) {
  a = s.p * a - s.lr * (clipped(s.rescale * g, s.limit) + s.wd * w);
  w += a;
}

// p, q and r are beta1, beta2 and epsilon.
STEP(Adam, 2) {
  g = clipped(s.rescale * g + s.wd * w, s.limit);
  a = s.p * a + (1 - s.p) * g;
  b = s.q * b + (1 - s.q) * (g * g);
  w -= s.lr * a / (sqrt(b) + s.r);
}

// p and q are lamda1 and beta.
STEP(Ftrl, 2) {
  g = clipped(s.rescale * g, s.limit);
  const C before = sqrt(b);
  b += g * g;
  const C root = sqrt(b);
  a = a + g - (root - before) * w / s.lr;
  w = (clipped(a, s.p) - a) / ((s.q + root) / s.lr + s.wd);
}

// p is epsilon.
STEP(Adagrad, 1) {
  g = clipped(s.rescale * g, s.limit);
  a += g * g;
  w -= s.lr * g / sqrt(a + s.p);
}

// Task `i` updates row `rows[i]` with row `slots[i]` of the gradient, or with zeros if that is -1.
// A missing list stands for `i`.
template <class Step, class T>
__global__ void take_step(T* new_weight, T* new_first, T* new_second, const T* weight, const T* first,
                          const T* second, const T* grad, Indices rows, const Size* slots, Divisor width, Size size,
                          Compute<T> limit, Compute<T> rescale, Compute<T> lr, Compute<T> wd, Compute<T> p,
                          Compute<T> q, Compute<T> r) {
  const Settings<Compute<T>> settings{limit, rescale, lr, wd, p, q, r};
  const bool aligned = are_aligned(new_weight, new_first, new_second, weight, first, second, grad) &&
                       (width.value % PER_PACK<T> == 0 || !(rows.data || slots));
  for_packs<PER_PACK<T>>(thread_index(), thread_count(), size, aligned, [&](auto pack, Size place) {
    constexpr int N = decltype(pack)::value;
    const Size task = width.divide(place), column = place - task * width.value, slot = slots ? slots[task] : task;
    const Size at = (rows.data ? rows[task] : task) * width.value + column;
    const auto g = load_or_zeros<N>(slot < 0 ? nullptr : grad, slot * width.value + column);
    auto w = load<N>(weight, at), a = w, b = w;
    if constexpr (Step::STATES > 0) a = load<N>(first, at);
    if constexpr (Step::STATES > 1) b = load<N>(second, at);
#pragma unroll
    for (int k = 0; k < N; ++k) Step::apply(w.at[k], g.at[k], a.at[k], b.at[k], settings);
    store(new_weight, at, w, false);
    if constexpr (Step::STATES > 0) store(new_first, at, a, false);
    if constexpr (Step::STATES > 1) store(new_second, at, b, false);
  });
}

// A warp takes one row of the gradient, which belongs to row `rows[i]`, or to row `i` without that list.
template <class T>
__global__ void group_adagrad(T* new_weight, T* new_history, const T* weight, const T* history, const T* grad,
                              Indices rows, Size count, Size width, Compute<T> limit, Compute<T> rescale,
                              Compute<T> lr, Compute<T> epsilon) {
  using C = Compute<T>;
  for (Size slot = warp_index(); slot < count; slot += warp_count()) {
    const Size row = rows.data ? rows[slot] : slot;
    const auto gradient = [&](Size column) { return clipped(rescale * C(grad[slot * width + column]), limit); };
    C squares = 0, total = 0;
    for (Size column = lane_index(); column < width; column += WARP) squares += gradient(column) * gradient(column);
    for (int reach = WARP / 2; reach; reach /= 2) squares += __shfl_xor_sync(ALL_LANES, squares, reach);
    // Only the lane that writes the history reads it.
    if (lane_index() == 0) {
      total = C(history[row]) + squares / C(width);
      new_history[row] = T(total);
    }
    const C root = sqrt(__shfl_sync(ALL_LANES, total, 0) + epsilon);
    for (Size column = lane_index(); column < width; column += WARP)
      new_weight[row * width + column] = T(C(weight[row * width + column]) - lr * gradient(column) / root);
  }
}
