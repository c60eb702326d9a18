// The host's sink for a macroblock's bins, on their way from binarisation to the arithmetic coder.
//
// Bins are unpredictable by design, so a coder that branches on them spends most of its time on wrong guesses. The
// queue stores every bin that might be sent and then only moves its end, and the arithmetic coder is a single loop that
// treats all entries alike.
#pragma once

#include <algorithm>
#include <array>
#include <cstring>
#include <span>

#include "cuda/kernels/h264/cabac/bins.h"

namespace warpenc::h264 {

class BinQueue {
 public:
  BinQueue() = default;
  BinQueue(const BinQueue&) = delete;
  BinQueue& operator=(const BinQueue&) = delete;

  void put(Bin bin) { *end_++ = bin; }

  void put_if(bool sent, Bin bin) {
    *end_ = bin;
    end_ += sent ? 1 : 0;
  }

  void put_copies(Bin bin, int count) {
    std::fill_n(end_, kBinRun, bin);
    end_ += count;
  }

  void put_run(const Bin* table, int count) {
    Bin* const start = end_;
    int done = 0;
    do {
      std::memcpy(start + done, table + done, kBinRun * sizeof(Bin));
      done += kBinRun;
    } while (done < count);
    end_ = start + count;
  }

  void count_further(int bins) { further_bins_ += bins; }

  [[nodiscard]] std::span<const Bin> entries() const { return {entries_.data(), end_}; }
  [[nodiscard]] int bins() const { return static_cast<int>(entries().size()) + further_bins_; }

  void clear() {
    end_ = entries_.data();
    further_bins_ = 0;
  }

 private:
  static constexpr int kMostForLevel = 2 + 14 + 6;  // Significance, prefix and suffix.
  static constexpr int kMostForHeader = 512;        // 16 vector components of 15 entries are the bulk of it.

  std::array<Bin, kMostForHeader + 384 * kMostForLevel + kBinRun> entries_;
  Bin* end_ = entries_.data();
  int further_bins_ = 0;
};

}  // namespace warpenc::h264
