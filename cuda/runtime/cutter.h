// Cuts one block of memory into arrays.
#pragma once

#include <cstddef>
#include <cstdint>

#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/asan_interface.h>
#endif

namespace warpenc::runtime {

class Cutter {
 public:
  // Without a block it only measures, and every array is null.
  explicit Cutter(uint8_t* block = nullptr) : block_(block) {}

  static size_t bytes_for(const auto& lay_out) {
    Cutter cutter;
    lay_out(cutter);
    return cutter.used_;
  }

  template <class T>
  T* cut(size_t count) {
    const size_t start = used_;
    const size_t end = start + count * sizeof(T);
    used_ = (end / kAlignment + 1) * kAlignment;
    if (block_ == nullptr) return nullptr;
#ifdef __SANITIZE_ADDRESS__
    ASAN_POISON_MEMORY_REGION(block_ + end, used_ - end);  // So that running over an array's end is still found.
#endif
    return reinterpret_cast<T*>(block_ + start);
  }

 private:
  static constexpr size_t kAlignment = 256;  // As cudaMalloc gives.

  uint8_t* block_;
  size_t used_ = 0;
};

}  // namespace warpenc::runtime
