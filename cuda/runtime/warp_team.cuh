// A team on the GPU: one warp. See cuda/kernels/core/portable.h for the phases.
#pragma once

#include <cuda/atomic>

#include "cuda/kernels/core/portable.h"

namespace warpenc::runtime {

template <bool kKeepsPace>
class WarpTeam {
 public:
  WARPENC_FN WarpTeam() : lane_(static_cast<int>(threadIdx.x)) { __builtin_assume(lane_ >= 0 && lane_ < kLanes); }

  WARPENC_FN void each(const auto& phase) const {
    __syncwarp();
    phase(lane_);
    __syncwarp();
  }
  WARPENC_FN void each(int count, const auto& phase) const {
    each([&](int lane) {
      for (int first = 0; first < count; first += kLanes) {
        if (first + lane < count) phase(first + lane);
      }
    });
  }
  WARPENC_FN void once(const auto& phase) const {
    each(1, [&](int /*lane*/) { phase(); });
  }

  // Unlike __syncthreads(), this may meet one at another place in the code. Warps that have left count as arrived.
  WARPENC_FN void keep_pace() const {
    if (kKeepsPace) asm volatile("barrier.sync 0;");
  }

  WARPENC_FN auto map(const auto& phase) const { return Lanes<decltype(phase(0))>{phase(lane_)}; }
  WARPENC_FN uint32_t ballot(const auto& phase) const { return __ballot_sync(kAll, phase(lane_)); }

  WARPENC_FN int sum(const auto& phase) const {
    Lanes<int> values{phase(lane_)};
#if __CUDA_ARCH__ >= 800
    return __reduce_add_sync(kAll, values.value);
#else
    sum_across(values, kLanes - 1);
    return values.value;
#endif
  }
  WARPENC_FN int min(const auto& phase) const {
    Lanes<int> values{phase(lane_)};
#if __CUDA_ARCH__ >= 800
    return __reduce_min_sync(kAll, values.value);
#else
    min_across(values, kLanes - 1);
    return values.value;
#endif
  }

  WARPENC_FN void sum_across(Lanes<int>& values, int bits) const {
#pragma unroll
    for (int bit = 1; bit < kLanes; bit *= 2) {
      if ((bits & bit) != 0) values.value += __shfl_xor_sync(kAll, values.value, bit);
    }
  }
  WARPENC_FN void min_across(Lanes<int>& values, int bits) const {
#pragma unroll
    for (int bit = 1; bit < kLanes; bit *= 2) {
      if ((bits & bit) != 0) values.value = lesser(values.value, __shfl_xor_sync(kAll, values.value, bit));
    }
  }

  WARPENC_FN void prefix_sum(Lanes<int>& values, int width) const {
    int sum = values.value;
#pragma unroll
    for (int step = 1; step < width; step *= 2) {
      const int earlier = __shfl_up_sync(kAll, sum, step, width);
      if (lane_ % width >= step) sum += earlier;
    }
    values.value = sum - values.value;
  }

  template <class T>
  WARPENC_FN T get(const Lanes<T>& values, int lane) const {
    uint32_t words[(sizeof(T) + 3) / 4] = {};
    memcpy(words, &values.value, sizeof(T));
#pragma unroll
    for (uint32_t& word : words) word = __shfl_sync(kAll, word, lane);
    T result;
    memcpy(&result, words, sizeof(T));
    return result;
  }
  template <class T>
  WARPENC_FN Lanes<T> swap(const Lanes<T>& values, int bits) const {
    return {get(values, lane_ ^ bits)};
  }

  WARPENC_FN void send(const Wavefront& wavefront, int slot, Row4 word) const {
    Slot(wavefront.mail[slot]).store(wavefront.stamped(word), cuda::memory_order_relaxed);
  }
  WARPENC_FN Lanes<Row4> receive(const Wavefront& wavefront, const auto& needed) const {
    const int slot = needed(lane_);
    uint64_t letter = wavefront.stamped(0);
    for (uint32_t looks = 1;; ++looks) {
      if (slot >= 0) letter = Slot(wavefront.mail[slot]).load(cuda::memory_order_relaxed);
      if (__all_sync(kAll, wavefront.is_current(letter))) return {Wavefront::word_of(letter)};
      if (looks % Wavefront::kLooksPerRound != 0) continue;
      if (__any_sync(kAll, wavefront.gives_up_after(looks / Wavefront::kLooksPerRound))) return {0};
    }
  }

 private:
  using Slot = cuda::atomic_ref<uint64_t, cuda::thread_scope_device>;
  static constexpr uint32_t kAll = 0xFFFFFFFFU;
  int lane_;
};

}  // namespace warpenc::runtime
