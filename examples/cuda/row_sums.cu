// The sum of each row of a csr matrix. A block of 64 threads takes one row at a time.
template <class T, class Index>
__global__ void row_sums(T* sums, const T* values, const Index* indptr, long long rows) {
  __shared__ T partial[64];
  for (long long row = blockIdx.x; row < rows; row += gridDim.x) {
    T sum = 0;
    for (long long entry = indptr[row] + threadIdx.x; entry < indptr[row + 1]; entry += 64) sum += values[entry];
    partial[threadIdx.x] = sum;
    __syncthreads();
    if (threadIdx.x < 32) {
      sum += partial[threadIdx.x + 32];
      for (int reach = 16; reach > 0; reach /= 2) sum += __shfl_down_sync(0xffffffff, sum, reach);
      if (threadIdx.x == 0) sums[row] = sum;
    }
    __syncthreads();  // The next row overwrites `partial`.
  }
}
