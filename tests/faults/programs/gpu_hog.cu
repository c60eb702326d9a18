// Keeps every multiprocessor busy until its standard output is closed.
#include <cuda_runtime.h>
#include <unistd.h>

__global__ void spin(long long cycles) {
  for (const long long start = clock64(); clock64() - start < cycles;) continue;
}

int main() {
  do {
    spin<<<1024, 1024>>>(50'000'000);
  } while (write(STDOUT_FILENO, ".", 1) == 1 && cudaDeviceSynchronize() == cudaSuccess);
}
