// A team on the CPU: a loop over the lanes. See cuda/kernels/core/portable.h for the phases.
// It calls nothing of the standard library, whose inline functions all instruction sets would share.
#pragma once

#include "cuda/kernels/core/portable.h"

namespace warpenc::runtime {

// `Order` has visit(count, f), which calls f for 0 to count - 1, and wait_for(macroblock), which lets that
// macroblock get on.
template <class Order>
class LoopTeam {
 public:
  explicit LoopTeam(Order order) : order_(static_cast<Order&&>(order)) {}

  void each(const auto& phase) { order_.visit(kLanes, phase); }
  void each(int count, const auto& phase) { order_.visit(count, phase); }
  static void once(const auto& phase) { phase(); }
  static void keep_pace() {}

  auto map(const auto& phase) {
    Lanes<decltype(phase(0))> result;
    each([&](int lane) { result[lane] = phase(lane); });
    return result;
  }
  uint32_t ballot(const auto& phase) {
    uint32_t result = 0;
    each([&](int lane) { result |= static_cast<uint32_t>(static_cast<bool>(phase(lane))) << lane; });
    return result;
  }
  int sum(const auto& phase) {
    int result = 0;
    each([&](int lane) { result += phase(lane); });
    return result;
  }
  int min(const auto& phase) {
    int result = INT32_MAX;
    each([&](int lane) { result = lesser(result, phase(lane)); });
    return result;
  }

  static void sum_across(Lanes<int>& values, int bits) {
    combine(values, bits, [](int a, int b) { return a + b; });
  }
  static void min_across(Lanes<int>& values, int bits) { combine(values, bits, lesser); }

  // Each lane gets the sum of those before it in its group of `width`.
  static void prefix_sum(Lanes<int>& values, int width) {
    int sum = 0;
    for (int lane = 0; lane < kLanes; ++lane) {
      if (lane % width == 0) sum = 0;
      const int own = values[lane];
      values[lane] = sum;
      sum += own;
    }
  }

  template <class T>
  static T get(const Lanes<T>& values, int lane) {
    return values[lane];
  }
  template <class T>
  Lanes<T> swap(const Lanes<T>& values, int bits) {
    return map([&](int lane) { return values[lane ^ bits]; });
  }

  static void send(const Wavefront& wavefront, int slot, Row4 word) {
    __atomic_store_n(&wavefront.mail[slot], wavefront.stamped(word), __ATOMIC_RELEASE);
  }
  Lanes<Row4> receive(const Wavefront& wavefront, const auto& needed) {
    return map([&](int lane) {
      const int slot = needed(lane);
      if (slot < 0) return Row4{0};
      for (uint32_t looks = 1;; ++looks, order_.wait_for(slot / Wavefront::kSlots)) {
        const uint64_t letter = __atomic_load_n(&wavefront.mail[slot], __ATOMIC_ACQUIRE);
        if (wavefront.is_current(letter)) return Wavefront::word_of(letter);
        if (wavefront.gives_up_after(looks / Wavefront::kLooksPerRound)) return Row4{0};
      }
    });
  }

 private:
  static void combine(Lanes<int>& values, int bits, const auto& operation) {
    WARPENC_UNROLL
    for (int bit = 1; bit < kLanes; bit *= 2) {
      if ((bits & bit) == 0) continue;
      const Lanes<int> before = values;
#pragma GCC unroll 32
      for (int lane = 0; lane < kLanes; ++lane) values[lane] = operation(before[lane], before[lane ^ bit]);
    }
  }

  Order order_;
};

}  // namespace warpenc::runtime
