// Operators on a graph, which is a csr matrix of edge ids. For `marks` and `starts`, see indices.cu.
#include "pattern.cuh"

template <class T>
__global__ void find_edges(T* out, bool add, const T* ids, Pattern graph, const Size* u, const Size* v, Size size) {
  for_each(size, [&](Size at) {
    const Size entry = graph.seek(u[at], v[at]);
    const bool found = entry < graph.start(u[at] + 1) && graph.indices[entry] == v[at];
    store(out, at, Pack<Compute<T>, 1>{{found ? Compute<T>(ids[entry]) : Compute<T>(-1)}}, add);
  });
}

__global__ void fill_ones(float* out, Size size) {
  for_each(size, [&](Size at) { out[at] = 1; });
}

__global__ void find_disorder(Size* found, Indices vertices, Size size) {
  for_each(size - 1, [&](Size at) {
    if (vertices[at + 1] <= vertices[at]) *found = 1;
  });
}

__global__ void mark_found(Size* marks, const Size* slots, Size size) {
  for_each(size, [&](Size at) { marks[at + 1] = slots[at] >= 0; });
}

// Keeps the entries of `rows` that have a slot, which becomes their column. `mapping` may be null.
__global__ void fill_subgraph(Size* numbers, Size* mapping, Pattern subgraph, const Size* ids, Pattern rows,
                              const Size* slots, const Size* starts) {
  for_each(rows.rows + 1, [&](Size row) { subgraph.indptr.set(row, starts[rows.indptr[row]]); });
  for_each(rows.stored, [&](Size entry) {
    if (slots[entry] < 0) return;
    const Size at = starts[entry];
    subgraph.indices.set(at, slots[entry]);
    numbers[at] = at;
    if (mapping) mapping[at] = ids[entry];
  });
}
