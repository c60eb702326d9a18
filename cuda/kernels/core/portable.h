// What lets one kernel source compile for the GPU and for the CPU.
//
// A kernel is a struct with a `Job` (its arguments), a `Scratch` (its shared memory), `teams(job)` and
// `run(team, scratch, job, index)`. A team is 32 lanes: a warp on the GPU, a loop on the CPU. Code outside a phase is
// uniform: it may read anything and writes only its own locals. The phases are
//
//   team.each(f(lane)), team.each(count, f(i)), team.once(f())    may write memory; barriers stand on both sides
//   team.map(f(lane))                                             gives Lanes<T>, a value for each lane
//   team.sum(f), team.min(f), team.ballot(f)                      give one value for the team
//   team.sum_across(v, bits), team.min_across(v, bits)            combine lanes whose numbers differ only in `bits`
//   team.swap(v, bits), team.prefix_sum(v, width), team.get(v, lane)
//
// lanes.h names the usual `bits`. Within a phase, no lane may read what another lane writes.
//
// A GPU runs `kConvoy` teams as a block. Most kernels are larger than its instruction cache, and fetching their code
// then takes longer than running it, unless teams go through it together. team.keep_pace() waits for the convoy's other
// teams to call it or end, but not in a wavefront. It orders no memory, and changes no result.
#pragma once

#include <cstdint>
#include <cstring>

#include "cuda/kernels/core/lanes.h"
#include "cuda/kernels/core/sample.h"

#ifdef __CUDACC__
#define WARPENC_FN __device__ __forceinline__
#define WARPENC_TABLE static __device__ constexpr
#define WARPENC_UNROLL _Pragma("unroll")
#define WARPENC_NO_UNROLL _Pragma("unroll 1")
#define WARPENC_SIDE_BY_SIDE _Pragma("unroll")
#else
#define WARPENC_FN inline
#define WARPENC_TABLE inline constexpr
#ifdef __SANITIZE_ADDRESS__
#define WARPENC_UNROLL  // With every access checked, unrolled loops take long to compile.
#else
#define WARPENC_UNROLL _Pragma("GCC unroll 16")
#endif
#define WARPENC_NO_UNROLL
#define WARPENC_SIDE_BY_SIDE _Pragma("GCC unroll 1")  // GCC vectorises a sum only while it is a loop.
#endif

namespace warpenc {

inline constexpr int kLanes = 32;

#ifdef __CUDACC__
inline namespace on_gpu {
template <class T>
struct Lanes {
  T value;
  WARPENC_FN T& operator[](int /*lane*/) { return value; }
  WARPENC_FN const T& operator[](int /*lane*/) const { return value; }
};
}  // namespace on_gpu
#else
template <class T>
struct Lanes {
  T values[kLanes];
  T& operator[](int lane) { return values[lane]; }
  const T& operator[](int lane) const { return values[lane]; }
};
#endif

// Kernels that wait on their neighbours take macroblocks in a given order, so that they only ever wait for work that
// is already running. Each macroblock has a few slots of mail, which hold a word and the stamp of the launch that sent
// it. team.send(wavefront, slot, word) is called in a phase. In team.receive(wavefront, f(lane)), each lane names a
// slot, or a negative number for none. Only the word passes: no other memory is ordered.
//
// No wait is endless. One that runs out of patience hears zeros, ends all the others, and fails the stream. Patience
// counts looks and not time, so none is lost while another process has the card.
struct Wavefront {
  static constexpr int kSlots = 20;
  static constexpr uint32_t kLooksPerRound = 256;
  // A word is four samples, or any 32 bits. Above four deep samples there is room for stamps of up to 63.
  static constexpr int kWordBits = 3 * kSampleBits + kDepth;

  struct Control {
    uint32_t ticket = 0;           // Zero between launches.
    uint32_t patience = 1U << 17;  // In rounds of looks: on a GPU, some ten seconds. Zero after a stall.
  };

  const uint32_t* order;  // The number of macroblocks to take, then those, each after all that it waits for.
  Control* control;
  uint64_t* mail;
  uint32_t stamp;
  int workers;  // How many teams share the work on a GPU.

  [[nodiscard]] constexpr uint64_t stamped(Row4 word) const { return uint64_t{stamp} << kWordBits | word; }
  [[nodiscard]] static constexpr Row4 word_of(uint64_t letter) {
    return static_cast<Row4>(letter & ((uint64_t{1} << kWordBits) - 1));
  }
  [[nodiscard]] constexpr bool is_current(uint64_t letter) const { return letter >> kWordBits == stamp; }
  [[nodiscard]] WARPENC_FN bool gives_up_after(uint32_t rounds) const {
    volatile uint32_t& patience = control->patience;
    if (rounds < patience) return false;
    patience = 0;
    return true;
  }
};

struct NoScratch {};

// By value, unlike the standard library's, so that device code may pass them constants.
constexpr int lesser(int a, int b) { return a < b ? a : b; }
constexpr int greater(int a, int b) { return a > b ? a : b; }
constexpr int clamp(int value, int low, int high) { return lesser(greater(value, low), high); }
constexpr int magnitude(int value) { return value < 0 ? -value : value; }
constexpr int median(int a, int b, int c) { return greater(lesser(a, b), lesser(greater(a, b), c)); }
constexpr int divide_up(int value, int divisor) { return (value + divisor - 1) / divisor; }
constexpr int round_up(int value, int multiple) { return divide_up(value, multiple) * multiple; }
constexpr int clip_pixel(int value) { return clamp(value, 0, kMaxSample); }
constexpr bool has_bit(uint32_t bits, int index) { return ((bits >> index) & 1) != 0; }
constexpr uint32_t bits_below(int index) { return (1U << index) - 1; }

#ifdef __CUDACC__
WARPENC_FN int count_bits(uint32_t bits) { return __popc(bits); }
WARPENC_FN int highest_bit(uint32_t bits) { return 31 - __clz(bits); }
WARPENC_FN int lowest_bit(uint32_t bits) { return __ffs(bits) - 1; }
WARPENC_FN int lowest_of_64(uint64_t bits) { return __ffsll(static_cast<long long>(bits)) - 1; }
WARPENC_FN uint32_t atomic_add(uint32_t* sum, uint32_t value) { return atomicAdd(sum, value); }
WARPENC_FN void atomic_add(uint64_t* sum, uint64_t value) {
  atomicAdd(reinterpret_cast<unsigned long long*>(sum), value);
}
// The address must be aligned for T.
template <class T>
WARPENC_FN T load(const void* address) {
  return *static_cast<const T*>(address);
}
template <class T>
WARPENC_FN void store(void* address, const T& value) {
  *static_cast<T*>(address) = value;
}
#else
inline int count_bits(uint32_t bits) { return __builtin_popcount(bits); }
inline int highest_bit(uint32_t bits) { return 31 - __builtin_clz(bits); }
inline int lowest_bit(uint32_t bits) { return __builtin_ctz(bits); }
inline int lowest_of_64(uint64_t bits) { return __builtin_ctzll(bits); }
template <class T>
T atomic_add(T* sum, T value) {
  return __atomic_fetch_add(sum, value, __ATOMIC_RELAXED);
}
template <class T>
T load(const void* address) {
  T value;
  std::memcpy(&value, address, sizeof value);
  return value;
}
template <class T>
void store(void* address, const T& value) {
  std::memcpy(address, &value, sizeof value);
}
#endif

// 16 log2(value), straight between the powers of two: just what the upper bits of a float hold. The value must be
// positive, and below 2^24.
WARPENC_FN int log2_q4(int value) {
  const auto exact = static_cast<float>(value);
  int bits = 0;
  memcpy(&bits, &exact, sizeof bits);
  return (bits >> 19) - 127 * 16;
}

// 256 log2(value), within 0.01: a parabola corrects the straight line.
WARPENC_FN int log2_q8(uint32_t value) {
  const int whole = highest_bit(value);
  const int fraction = static_cast<int>((value << (31 - whole)) >> 23) - 256;
  return 256 * whole + fraction + ((fraction * (256 - fraction) * 89) >> 16);
}

// The inverse, in 256ths. The value must not be negative.
constexpr int exp2_q8(int value_q8) {
  const int fraction = value_q8 & 255;
  return (256 + fraction - ((fraction * (256 - fraction) * 89) >> 16)) << (value_q8 >> 8);
}

}  // namespace warpenc
