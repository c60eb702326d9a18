#include "encoder/coding/slicing.h"

#include <algorithm>
#include <cstdint>
#include <utility>

#include "cuda/kernels/core/picture_record.h"

namespace warpenc {
namespace {

// A new border takes neighbours from the macroblocks behind it, and the next picture differs from this one. So slices
// are planned to take only this much of the limit, less a usual header.
constexpr int kPlannedPercent = 75;
constexpr int kUsualHeaderBytes = 12;

// Sizes are in 16ths of a bit, and even a skipped macroblock has one.
class Knife {
 public:
  static constexpr int64_t kByte = 128;

  Knife(int mb_width, const std::vector<int>& mb_bits) : mb_width_(mb_width), sums_{0} {
    for (const int bits : mb_bits) sums_.push_back(sums_.back() + kByte / 8 * bits + 1);
  }

  [[nodiscard]] int64_t size(int first, int end) const { return sums_[end] - sums_[first]; }

  // Appends the ends of about equal slices, each of which is at most `room` or a single macroblock.
  void cut(int first, int end, int64_t room, Slicing::Borders& out) const {
    const int step = end - first > mb_width_ ? mb_width_ : 1;
    for (; first < end; first = out.back()) {
      const int64_t rest = size(first, end);
      const int64_t share = rest / ((rest + room - 1) / room);
      int stop = first + step;
      while (size(first, stop) < share && size(first, stop + step) <= room) stop += step;
      step > 1 && size(first, stop) > room ? cut(first, stop, room, out) : out.push_back(stop);
    }
  }

 private:
  int mb_width_;
  std::vector<int64_t> sums_;
};

}  // namespace

Slicing::Borders Slicing::even_borders(const Config& config, int slices) {
  Borders borders;
  for (int slice = 0; slice <= slices; ++slice)
    borders.push_back(first_row_of_slice(slice, slices, config.mb_height()) * config.mb_width());
  return borders;
}

Slicing::Slicing(const Config& config, Borders guess)
    : config_(config), borders_(guess.empty() ? fixed_borders(config) : std::move(guess)) {}

void Slicing::map(int* starts) const {
  for (size_t i = 1; i < borders_.size(); ++i)
    std::fill(starts + borders_[i - 1], starts + borders_[i], borders_[i - 1]);
}

bool Slicing::settle() {
  const Knife knife(config_.mb_width(), sizes_.mb_bits);
  const int64_t room = Knife::kByte * std::max(config_.slice_max_size - kUsualHeaderBytes, 1) * kPlannedPercent / 100;
  advice_ = {0};
  for (const int end : fixed_borders(config_)) knife.cut(advice_.back(), end, room, advice_);

  Borders next{0};
  for (size_t i = 1; i < borders_.size(); ++i) {
    const int first = borders_[i - 1];
    const int end = borders_[i];
    if (sizes_.slice_bytes[i - 1] <= config_.slice_max_size) {
      next.push_back(end);
    } else {
      // Headers and padding may be what made it too large, so it is cut even if its macroblocks have room.
      knife.cut(first, end, std::clamp<int64_t>(knife.size(first, end) * 3 / 4, 1, room), next);
    }
  }
  // A bad guess makes too many slices. If they fit, it takes more to be worth a round.
  const size_t most = next == borders_ ? 2 * advice_.size() : advice_.size() * 5 / 4;
  if (std::exchange(is_first_round_, false) && next.size() > most) next = advice_;
  return next == std::exchange(borders_, next);
}

}  // namespace warpenc
