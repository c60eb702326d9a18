// Headers are written before the pictures that they describe. This finds out what they should have said: the level that
// the packets keep to, and whether their rate is fixed.
#pragma once

#include <cstdint>
#include <optional>
#include <set>
#include <span>
#include <utility>
#include <vector>

#include "encoder/config/config.h"

namespace warpenc::api {

class Audit {
 public:
  Audit(const Config& config, Log log);

  // In decoding order.
  void add(const warpenc_packet& packet);

  // Makes the headers in a keyframe true of the packets so far, its own among them.
  void correct_keyframe(std::span<uint8_t> bytes);
  // For a stream that has ended, and has been handed over for good. Warns if its level was not true.
  void finish();
  // For one that has ended, and lies in the file with this descriptor.
  void correct(int file) const;

 private:
  // A decoder that has no more than its level promises.
  struct Decoder {
    LevelFacts level;
    double backlog = 0;   // Bits by which its buffer is short of full.
    double lateness = 0;  // In seconds.
    bool failed = false;
  };

  // The lowest that has kept up, or null.
  [[nodiscard]] const LevelFacts* true_level(bool ended) const;
  [[nodiscard]] const LevelFacts& declared() const { return decoders_.front().level; }
  // The settings that give true headers, unless ours do.
  [[nodiscard]] std::optional<Config> corrected(const LevelFacts* level, bool may_be_fixed) const;
  bool restate(const Config& truth, std::span<uint8_t> bytes) const;
  void warn_of(const LevelFacts* level, const char* outcome) const;

  Config config_;
  Log log_;
  double tick_seconds_;
  std::vector<Decoder> decoders_;
  std::set<std::pair<int64_t, int64_t>> aspects_;  // Each has headers of its own.
  int64_t packets_ = 0;
  int64_t first_pts_ = 0;
  int64_t last_dts_ = 0;
  double bits_ = 0;
  double seconds_ = 0;
  bool on_grid_ = true;      // Every PTS is a whole number of frames after the first.
  double latest_place_ = 0;  // In those frames.
  bool warned_ = false;
};

}  // namespace warpenc::api
