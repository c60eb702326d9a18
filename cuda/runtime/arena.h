// An encoder's memory. It has thousands of buffers, and encoders that open side by side would queue for each at the
// shelf. So the small ones are cut from slabs.
#pragma once

#include <cstddef>
#include <vector>

#include "cuda/runtime/shelf.h"

namespace warpenc::runtime {

class Arena {
 public:
  Arena(Shelf& shelf, size_t slab_bytes) : shelf_(shelf), slab_bytes_(slab_bytes) {}

  void* allocate(size_t bytes) {
    constexpr size_t kAlignment = 256;  // As cudaMalloc gives.
    if (bytes > slab_bytes_ / 4) return loans_.emplace_back(shelf_.take(bytes)).get();
    bytes = (bytes / kAlignment + 1) * kAlignment;
    if (bytes > left_) {
      slab_ = static_cast<std::byte*>(loans_.emplace_back(shelf_.take(slab_bytes_)).get());
      left_ = slab_bytes_;
    }
    left_ -= bytes;
    return slab_ + left_;
  }

 private:
  Shelf& shelf_;
  size_t slab_bytes_;
  std::vector<Shelf::Loan> loans_;
  std::byte* slab_ = nullptr;
  size_t left_ = 0;
};

}  // namespace warpenc::runtime
