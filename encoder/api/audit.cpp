#include "encoder/api/audit.h"

#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cmath>
#include <cstring>
#include <utility>

#include "encoder/base/error.h"
#include "encoder/base/text.h"

namespace warpenc::api {
namespace {

// A level's buffer holds about a second at its bitrate, so a shorter clip may use as much.
constexpr double kBufferSeconds = 1;

// Timestamps jitter, and a decoder works some pictures ahead. So only a lasting excess of pictures counts.
constexpr double kMostLateness = 0.25;

// Containers round times to their ticks, and many sources have been through one with milliseconds.
constexpr double kRoundingSeconds = 0.001;

// Shows `edit` the file in pieces, which overlap by more than any headers' length, and writes back those that it
// changed.
void edit_file(int file, const auto& edit) {
  constexpr ssize_t kPieceBytes = 1 << 18;
  constexpr ssize_t kOverlap = 1 << 10;
  std::vector<uint8_t> piece(kPieceBytes);
  ssize_t size = kPieceBytes;
  for (off_t start = 0; size == kPieceBytes; start += kPieceBytes - kOverlap) {
    size = pread(file, piece.data(), piece.size(), start);
    if (size < 0 || (edit(std::span(piece).first(size)) && pwrite(file, piece.data(), size, start) != size)) {
      throw EncoderError(WARPENC_ERROR_FILE, formatted("cannot correct the headers: {}", std::strerror(errno)));
    }
  }
}

}  // namespace

Audit::Audit(const Config& config, Log log)
    : config_(config),
      log_(std::move(log)),
      tick_seconds_(static_cast<double>(config.timebase.num) / static_cast<double>(config.timebase.den)),
      aspects_{{config.sample_aspect.num, config.sample_aspect.den}} {
  for (LevelFacts& level : config.codec->levels(config)) decoders_.push_back({std::move(level)});
}

void Audit::add(const warpenc_packet& packet) {
  const bool first = packets_++ == 0;
  if (first) first_pts_ = packet.pts;
  aspects_.emplace(packet.sar_width, packet.sar_height);
  const auto seconds_between = [this](int64_t from, int64_t to) {
    return static_cast<double>(static_cast<long double>(to) - from) * tick_seconds_;
  };
  const double gap = first ? 0 : seconds_between(last_dts_, packet.dts);
  last_dts_ = packet.dts;
  const double bits = 8 * static_cast<double>(packet.size);
  for (Decoder& decoder : decoders_) {
    const LevelFacts& level = decoder.level;
    decoder.backlog = (gap > 0 ? std::max(decoder.backlog - gap * level.bitrate, 0.0) : decoder.backlog) + bits;
    decoder.lateness = first ? 0 : std::max(decoder.lateness + level.picture_seconds - gap, 0.0);
    const double most_bits = first ? level.first_bits : level.picture_rate * std::max(gap, level.picture_seconds);
    decoder.failed |= decoder.backlog > level.buffer || decoder.lateness > kMostLateness || bits > most_bits;
  }

  const double shown = seconds_between(first_pts_, packet.pts);
  bits_ += bits;
  seconds_ = std::max(seconds_, shown + seconds_between(0, packet.duration));
  const double frame = config_.frame_seconds();
  const double place = std::round(shown / frame);
  on_grid_ &= std::abs(shown - place * frame) <= std::min(1.01 * std::max(tick_seconds_, kRoundingSeconds), frame / 4);
  latest_place_ = std::max(latest_place_, place);
}

const LevelFacts* Audit::true_level(bool ended) const {
  const auto found = std::ranges::find_if(decoders_, [&](const Decoder& decoder) {
    return !decoder.failed && (!ended || bits_ <= decoder.level.bitrate * std::max(seconds_, kBufferSeconds));
  });
  return found == decoders_.end() ? nullptr : &found->level;
}

std::optional<Config> Audit::corrected(const LevelFacts* level, bool may_be_fixed) const {
  Config truth = config_;
  truth.level = (level != nullptr ? *level : decoders_.back().level).number;
  truth.fixed_rate = may_be_fixed && on_grid_ && latest_place_ == static_cast<double>(packets_ - 1);
  if (truth.level == config_.level && truth.fixed_rate == config_.fixed_rate) return std::nullopt;
  return truth;
}

bool Audit::restate(const Config& truth, std::span<uint8_t> bytes) const {
  bool changed = false;
  for (const auto& [width, height] : aspects_) {
    const Rational aspect{width, height};
    changed |= config_.codec->restate(config_.with_aspect(aspect), truth.with_aspect(aspect), bytes);
  }
  return changed;
}

void Audit::warn_of(const LevelFacts* level, const char* outcome) const {
  log_(WARPENC_LOG_WARNING,
       level != nullptr
           ? formatted("the stream passes the limits of level {} and needs level {}, {}", declared().name, level->name,
                       outcome)
           : formatted("the stream passes the limits of level {}, the highest: for a strict decoder, set vbv-maxrate "
                       "and vbv-bufsize, or a lower quality",
                       decoders_.back().level.name));
}

void Audit::correct_keyframe(std::span<uint8_t> bytes) {
  const LevelFacts* level = true_level(false);
  if (const auto truth = corrected(level, config_.fixed_rate)) restate(*truth, bytes);
  if (level != &declared() && !std::exchange(warned_, true)) {
    warn_of(level, "which keyframes declare from here on: set it as the level to have it from the start");
  }
}

void Audit::finish() {
  const LevelFacts* level = true_level(true);
  if (level != &declared() && !std::exchange(warned_, true)) warn_of(level, "so set that for a strict decoder");
}

void Audit::correct(int file) const {
  const LevelFacts* level = true_level(true);
  if (const auto truth = corrected(level, true)) {
    edit_file(file, [&](std::span<uint8_t> bytes) { return restate(*truth, bytes); });
  }
  if (level == nullptr || (level != &declared() && config_.level_is_chosen)) {
    warn_of(level, "which it now declares: to keep to a level, set vbv-maxrate and vbv-bufsize");
  }
}

}  // namespace warpenc::api
