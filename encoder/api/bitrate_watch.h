// Warns once if a stream's mean bitrate passes its level's limit, which only a rate buffer could guarantee.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>

#include "encoder/api/timeline.h"
#include "encoder/codec_rules.h"

namespace warpenc::api {

class BitrateWatch {
 public:
  BitrateWatch(const Config& config, Log log);

  void add(size_t bytes, const Stamps& stamps);
  void finish() { judge(); }

 private:
  void judge();

  Log log_;
  LevelFacts level_;
  double tick_seconds_;
  std::optional<double> start_;
  double seconds_ = 0;
  double bits_ = 0;
  bool warned_ = false;
};

}  // namespace warpenc::api
