#include "tests/unit/simulated_encoder.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "encoder/rate/buffer.h"
#include "encoder/rate/steering.h"
#include "tests/support/h264_config.h"

namespace warpenc::rate {
namespace {

constexpr int kGroupFrames = 5;
constexpr double kFrameSeconds = Simulation::kGroupSeconds / kGroupFrames;

double foreseen_bits(const Scene& scene, double qp) {
  return 100'000 * kFrameSeconds * scene.difficulty * std::exp2((28 - qp) / 6);
}

GroupForecast forecast_of(const Config& config, const Scene& scene, int group) {
  GroupForecast forecast;
  for (int place = kGroupFrames - 1; place >= 0; --place) {
    FrameForecast& frame = forecast.frames.emplace_back();
    frame.index = group * kGroupFrames + place;
    frame.kind = kPredicted;
    frame.noisiness = scene.cliff_qp > 0 ? 1 : 0;
    for (int point = 0; point < Curve::kPoints; ++point) {
      frame.steady.bits[point] = foreseen_bits(scene, Curve::qp_of(point));
    }
    forecast.terms.push_back({config.rate, {kFrameSeconds, frame.index > 0 ? kFrameSeconds : 0, kFrameSeconds}});
  }
  return forecast;
}

class Encoder {
 public:
  Encoder(const Config& config, const std::vector<Scene>& scenes)
      : config_(config), controller_(config), level_(starting_level(config)) {
    for (const Scene& scene : scenes) groups_.insert(groups_.end(), scene.groups, scene);
  }

  Simulation run() {
    const size_t ahead = config_.lookahead / kGroupFrames;
    for (size_t group = 0; group < groups_.size(); ++group) {
      controller_.add(forecast_of(config_, groups_[group], static_cast<int>(group)));
      while (result_.qps.size() + ahead <= group) code(false);
    }
    const bool lands = must_meet_bitrate(config_) && ahead > 0;
    if (lands) controller_.begin_ending();
    const size_t before = result_.qps.size();
    const double level_before = level_;
    for (;; ++result_.repeats) {
      while (result_.qps.size() < groups_.size()) code(true);
      if (!lands || !controller_.repeat_ending()) break;
      result_.qps.resize(before);
      result_.bits.resize(before);
      level_ = level_before;
    }
    result_.pass_text = controller_.finish();
    return result_;
  }

 private:
  void code(bool ended) {
    const Scene& scene = groups_[result_.qps.size()];
    const Decision decision = controller_.decide(ended);
    const double factor = decision.blank ? 0 : scene.surprise * (decision.qp < scene.cliff_qp ? 10 : 1);
    const double frame_bits = factor * foreseen_bits(scene, decision.qp);
    Verdict verdict{.sizes = std::vector(kGroupFrames, frame_bits), .level = level_};
    for (int frame = 0; frame < kGroupFrames && config_.rate.buffer > 0; ++frame) {
      const double inflow = kFrameSeconds * static_cast<double>(config_.rate.max_bitrate);
      verdict.level = std::min(verdict.level + inflow, static_cast<double>(config_.rate.buffer)) - frame_bits;
      verdict.accepted &= verdict.level >= 0;
    }
    const double spent = std::accumulate(result_.bits.begin(), result_.bits.end(), 0.0);
    verdict.accepted &= kGroupFrames * frame_bits <= decision.limits.room(spent);
    controller_.settle(verdict);
    result_.refusals += verdict.accepted ? 0 : 1;
    if (!verdict.accepted) return;
    level_ = verdict.level;
    result_.qps.push_back(decision.qp);
    result_.bits.push_back(kGroupFrames * frame_bits);
  }

  const Config& config_;
  Controller controller_;
  std::vector<Scene> groups_;
  double level_;
  Simulation result_;
};

}  // namespace

double Simulation::kilobits(size_t first, size_t end) const {
  const std::span part = std::span(bits).subspan(first, std::min(end, bits.size()) - first);
  return std::accumulate(part.begin(), part.end(), 0.0) / 1000 / (static_cast<double>(part.size()) * kGroupSeconds);
}

Config simulated_config(int kilobits) {
  Config config = test::h264_config();
  config.width = config.height = 64;
  config.bframes = kGroupFrames - 1;
  config.lookahead = 25;
  config.propagate = false;
  config.rate.bitrate = int64_t{1000} * kilobits;
  return config;
}

Simulation simulate(const Config& config, const std::vector<Scene>& scenes) { return Encoder(config, scenes).run(); }

}  // namespace warpenc::rate
