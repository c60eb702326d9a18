#include "encoder/api/bitrate_watch.h"

#include <algorithm>
#include <utility>

#include "encoder/text.h"

namespace warpenc::api {
namespace {

// A live stream has no end to wait for, but in its first seconds the first keyframe would decide the mean.
constexpr double kSettlingSeconds = 10;

// A level's buffer holds about a second at the limit, so a shorter clip may use as much.
constexpr double kBufferSeconds = 1;

}  // namespace

BitrateWatch::BitrateWatch(const Config& config, Log log)
    : log_(std::move(log)),
      level_(rules_of(config).level(config)),
      tick_seconds_(static_cast<double>(config.timebase.num) / static_cast<double>(config.timebase.den)) {}

void BitrateWatch::add(size_t bytes, const Stamps& stamps) {
  if (!start_) start_ = static_cast<double>(stamps.pts);
  bits_ += 8.0 * static_cast<double>(bytes);
  seconds_ = std::max(seconds_, (static_cast<double>(stamps.pts + stamps.duration) - *start_) * tick_seconds_);
  if (seconds_ >= kSettlingSeconds) judge();
}

void BitrateWatch::judge() {
  const auto limit = static_cast<double>(level_.max_bitrate);
  if (warned_ || limit == 0 || bits_ <= limit * std::max(seconds_, kBufferSeconds)) return;
  warned_ = true;
  log_(WARPENC_LOG_WARNING,
       formatted("the mean bitrate, {:.0f} kb/s, passes the limit of level {}, {:.0f} kb/s: for a strict decoder, "
                 "set a higher level or a lower quality",
                 bits_ / seconds_ / 1000, level_.name, limit / 1000));
}

}  // namespace warpenc::api
