// What rate control knows after some groups: how far the forecasts are off, and where the buffer and the budget stand.
#pragma once

#include <array>
#include <optional>
#include <span>
#include <vector>

#include "encoder/rate/cliff.h"
#include "encoder/rate/forecast.h"
#include "encoder/rate/limits.h"

namespace warpenc::rate {

// A group that has been given a QP.
struct Attempt {
  GroupForecast forecast;
  double qp = 0;
  bool blank = false;
  Limits limits{};
  std::vector<double> estimates{};  // The kernels', for as many of its frames as have been heard from.
  std::vector<double> sizes{};      // In bits, for all of its frames or none.
};

class Account {
 public:
  explicit Account(const Config& config);

  // Where the frame's group comes next.
  [[nodiscard]] double expected_bits(const FrameForecast& frame, double at_qp) const;
  [[nodiscard]] double unscaled_bits(const FrameForecast& frame, double at_qp) const {
    return frame.bits(at_qp, anchor_qp_);
  }
  // Of groups that come next, all at one QP.
  [[nodiscard]] std::vector<double> expected_bits(std::span<const GroupForecast> groups, double at_qp) const;
  [[nodiscard]] double expected_total(std::span<const GroupForecast> groups, double at_qp) const;
  // With no change of QP from the group before.
  [[nodiscard]] Curve expected_curve(const GroupForecast& group) const;

  // Moves past a group, by the best that is known of it. Returns whether it is then surely within its limits.
  bool add(const Attempt& attempt);
  [[nodiscard]] int64_t bitrate() const { return bitrate_; }

  void spend(double bits) {
    spent += bits;
    debt += bits;
  }

  // Only improves the forecasts.
  void learn(const Attempt& attempt);

  // How full the buffer is when a picture is due, after one that left it at `from`.
  [[nodiscard]] double refilled(double from, const Terms& terms) const;

  double level;  // Of the buffer, just after the last picture.
  // How far that may be off either way, by the frames that are not heard yet. Each policy takes its safe side.
  double doubt = 0;
  double spent = 0;
  double debt = 0;  // Bits spent beyond the bitrate, in the seconds since that last changed.
  double seconds = 0;
  int64_t frames = 0;
  std::optional<double> qp;
  int64_t noisy_groups = 0;  // Since the last clean one.
  double lowest_noisy_qp = 0;
  Cliff cliff;
  // The recent past, to stand for the future.
  Curve history;
  double history_seconds = 0;

 private:
  [[nodiscard]] double scale_of_kind(const FrameForecast& frame) const;
  [[nodiscard]] double scale_for(const FrameForecast& frame) const;
  [[nodiscard]] double expected_bits(const FrameForecast& frame, double at_qp, double reference_qp) const;
  [[nodiscard]] std::optional<double> known_bits(const Attempt& attempt, size_t frame) const;

  const Config* config_;
  std::array<double, kKinds> forecast_scales_{1, 1, 1};
  std::array<double, kKinds> learnt_difficulties_{};
  std::array<double, kKinds> learnt_noisiness_{};
  // Low B-frames are heard last, and take less of their forecasts than those above them, which set the scale.
  double low_share_ = 0.8;
  std::array<double, kKinds> estimate_scales_{1, 1, 1};
  double anchor_qp_ = Curve::kTopQp;
  int64_t bitrate_;
};

// No group counts for more than this in a mean over time: what is far harder than the rest gets a higher QP anyway.
double most_that_counts(const GroupForecast& group);

}  // namespace warpenc::rate
