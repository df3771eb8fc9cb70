// What emulated kernels need from the scheduler.
#pragma once

struct dim3 { unsigned x, y, z; };

namespace emulator {

extern dim3 threadIdx, blockIdx, blockDim, gridDim;
extern int lane;

// What the lanes of a warp posted at their last meeting. A lane that was not there has poison.
struct Meeting {
  unsigned long long values[32];
  unsigned nonzero;
};

void meet_block(int line);
const Meeting& meet_warp(unsigned mask, unsigned long long value);

}  // namespace emulator
