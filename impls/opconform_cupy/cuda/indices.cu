// Work on index arrays. `marks` has a zero and then one count per element, so that its running sum,
// `starts`, gives each element's place in the result and ends with the total.
#include "pattern.cuh"

enum Mode { CLIP, WRAP, RAISE, RAISE_AFTER_TRUNCATION };

// `culprit` gets one more than the place of some index that is out of range.
template <class T>
__global__ void resolve(Size* positions, Size* culprit, const T* indices, Size size, Size length, int mode) {
  for_each(size, [&](Size at) {
    const Compute<T> index = Compute<T>(indices[at]);
    Size whole;
    bool spills = false;
    if constexpr (is_integer<Compute<T>>) {
      whole = index;
    } else {
      whole = fabs(index) < 0x1p63 ? Size(index) : index < 0 ? -1 : length;
      spills = mode == RAISE && (index < 0 || (whole == length - 1 && index != Compute<T>(whole)));
    }
    if (whole < 0 || whole >= length || spills) {
      if (mode >= RAISE) *culprit = at + 1;
      whole = mode == WRAP ? whole % length : whole < 0 ? 0 : length - 1;
      if (whole < 0) whole += length;
    }
    positions[at] = whole;
  });
}

// The place of each key among the rows that `table` stores, or -1. Without keys, those of 0, 1, 2, ...
__global__ void locate(Size* slots, Indices keys, Size size, Indices table, Size stored) {
  for_each(size, [&](Size at) {
    const Size key = keys.data ? keys[at] : at, slot = table.lower_bound(0, stored, key);
    slots[at] = slot < stored && table[slot] == key ? slot : -1;
  });
}

__global__ void mark_listed(Size* marks, Indices listed, Size size) {
  for_each(size, [&](Size at) {
    if (listed[at] >= 0) marks[listed[at] + 1] = 1;
  });
}

__global__ void mark_changes(Size* marks, Indices sorted, Size size) {
  for_each(size, [&](Size at) { marks[at + 1] = at == 0 || sorted[at] != sorted[at - 1]; });
}

// The marked places in order or, with `labels`, what that holds at those places.
__global__ void list_marked(Size* listed, const Size* starts, Indices labels, Size size) {
  for_each(size, [&](Size at) {
    if (starts[at + 1] != starts[at]) listed[starts[at]] = labels.data ? labels[at] : at;
  });
}

// Marks the entries of b that a lacks. `ranks` gets the number of entries of a that come before each.
__global__ void mark_unmatched(Size* marks, Indices ranks, Pattern a, Pattern b) {
  for_entries(b, [&](Size row, Size entry) {
    const Size column = b.indices[entry], rank = a.seek(row, column);
    marks[entry + 1] = rank == a.start(row + 1) || a.indices[rank] != column;
    ranks.set(entry, rank);
  });
}

// An entry's place in the union is the number of entries of a, and of unmatched ones of b, before it.
__global__ void merge(Pattern both, Indices a_slots, Indices b_slots, Pattern a, Pattern b, const Size* starts,
                      Indices ranks) {
  const auto place = [&](Size at, Size column, Size a_slot, Size b_slot) {
    both.indices.set(at, column);
    a_slots.set(at, a_slot);
    b_slots.set(at, b_slot);
  };
  if (both.indptr.data)
    for_each(both.rows + 1, [&](Size row) { both.indptr.set(row, a.indptr[row] + starts[b.indptr[row]]); });
  for_entries(a, [&](Size row, Size entry) {
    const Size column = a.indices[entry], rank = b.seek(row, column);
    place(entry + starts[rank], column, entry, rank < b.start(row + 1) && b.indices[rank] == column ? rank : -1);
  });
  for_each(b.stored, [&](Size entry) {
    if (starts[entry + 1] != starts[entry]) place(ranks[entry] + starts[entry], b.indices[entry], -1, entry);
  });
}

// Gives every row of `csr` the same columns.
__global__ void repeat_columns(Pattern csr, const Size* columns, Divisor count) {
  for_each(csr.rows + 1, [&](Size row) { csr.indptr.set(row, row * count.value); });
  for_each(csr.stored, [&](Size at) { csr.indices.set(at, columns[at - count.divide(at) * count.value]); });
}
