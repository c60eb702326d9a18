#include "encoder/pipeline/buffer_gate.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "encoder/config/codec.h"
#include "encoder/rate/buffer.h"

namespace warpenc {
namespace {

constexpr double kDelayClock = 90000;

double bits_of(const CodedPicture& picture) { return 8 * static_cast<double>(picture.bytes.size()); }

}  // namespace

BufferGate::BufferGate(const Config& config) : config_(config), state_{rate::starting_level(config)} {}

// Delays are whole periods of the clock, so a decoder's buffer is a little smaller than ours, and starts a little
// lower. At a constant rate bits never stop arriving, so only the first period sets its level.
void BufferGate::signal(State& state, const Terms& terms, int64_t shown_tick, CodedPicture& picture) const {
  const double period_bits = rate::inflow(terms, 1 / kDelayClock);
  const double longest =
      std::clamp<double>(std::floor(static_cast<double>(terms.rate.buffer) / period_bits), 1, UINT32_MAX);
  if (config_.hrd == Hrd::kVbr) state.level = std::min(state.level, longest * period_bits);
  if (!state.started) state.period_tick = terms.time.decoded_tick;

  const int64_t tick = terms.time.decoded_tick;
  PictureDelays delays{.removal = tick - state.period_tick, .output = shown_tick - tick};
  if (picture.keyframe) {
    const double delay = std::clamp(std::floor(state.level / period_bits), 1.0, longest);
    if (config_.hrd == Hrd::kVbr || !state.started) state.level = delay * period_bits;
    delays.initial = static_cast<uint32_t>(delay);
    delays.spare = static_cast<uint32_t>(longest - delay);
    state.period_tick = tick;
  }
  state.started = true;
  config_.codec->hrd->add_delays(config_, delays, picture);
}

void BufferGate::fill(State& state, const Terms& terms, CodedPicture& picture) const {
  const double excess = state.level + rate::inflow(terms, terms.time.gap_after) - rate::ceiling(config_, terms);
  const double bytes = std::clamp(std::ceil(excess / 8), 0.0, std::floor(state.level / 8));
  const double before = bits_of(picture);
  config_.codec->add_filler(static_cast<size_t>(bytes), static_cast<size_t>(state.level / 8), picture);
  state.level -= bits_of(picture) - before;
}

Verdict BufferGate::judge(const Delivery& delivery, std::span<CodedPicture> pictures) {
  State state = state_;
  Verdict verdict{true, std::vector<double>(pictures.size())};
  for (const CodedPicture& picture : pictures) {
    verdict.sizes[picture.frame - delivery.first_frame] = picture.estimated_bits;
  }
  verdict.accepted = delivery.estimated_bits <= delivery.hopeless_bits;
  if (!verdict.accepted) return verdict;
  for (size_t i = 0; i < pictures.size(); ++i) {
    CodedPicture& picture = pictures[i];
    const Terms& terms = delivery.terms[i];
    const int64_t place = picture.frame - delivery.first_frame;
    state.level =
        std::min(state.level + rate::inflow(terms, terms.time.gap_before), static_cast<double>(terms.rate.buffer));
    if (config_.hrd != Hrd::kNone) signal(state, terms, delivery.terms[place].time.shown_tick, picture);
    verdict.sizes[place] = bits_of(picture);
    picture.underflows = terms.rate.buffer > 0 && bits_of(picture) > state.level;
    if (picture.underflows && !delivery.blank) verdict.accepted = false;
    state.level = std::max(state.level - bits_of(picture), 0.0);
    if (config_.filler) fill(state, terms, picture);
    verdict.filler += bits_of(picture) - verdict.sizes[place];
  }
  const double bits = std::accumulate(verdict.sizes.begin(), verdict.sizes.end(), 0.0);
  if (bits > delivery.limits.room(state.spent)) verdict.accepted = false;
  state.spent += bits + verdict.filler;
  if (verdict.accepted) state_ = state;
  verdict.level = state.level;
  return verdict;
}

}  // namespace warpenc
