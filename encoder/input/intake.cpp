#include "encoder/input/intake.h"

#include <algorithm>
#include <utility>

#include "cuda/kernels/input/denoise.h"
#include "encoder/input/rgb_matrix.h"

namespace warpenc {
namespace {

// Of the converted frames that share a launch.
constexpr size_t kLaunchBytes = 8 << 20;
constexpr size_t kLaunchFrames = 64;

int frames_in_a_launch(const Layout& layout) {
  return static_cast<int>(std::clamp<size_t>(kLaunchBytes / layout.packed_bytes(), 1, kLaunchFrames));
}

}  // namespace

Intake::Intake(const Config& config, runtime::Device& device, const Layout& layout, int threads)
    : config_(config),
      device_(device),
      layout_(layout),
      stager_(device, layout.packed_samples(), threads),
      recolourer_(config, device),
      scaler_(config, device) {}

Intake::~Intake() {
  try {
    if (last_) last_->wait();
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): a device that is lost uses no more memory.
  }
}

size_t Intake::bytes(const Layout& layout) { return (2 + frames_in_a_launch(layout)) * layout.packed_bytes(); }

// The buffers between the stages serve frame after frame, so each frame's work must follow that of the one before.
void Intake::choose_stream(const InputPicture& picture) {
  const std::optional<void*> wanted = picture.on_gpu ? std::optional(picture.cuda_stream) : std::nullopt;
  if (!stream_ || wanted != callers_stream_) {
    if (!wanted) finish();  // Other encoders share the stream of transfers, so it may not wait for a caller's.
    const runtime::Timing timing{device_.client().clock(), {"upload queue", 1}};
    stream_ = wanted ? device_.backend().foreign(*wanted, timing) : device_.backend().transfers(timing);
    callers_stream_ = wanted;
  }
  // One handle may name another stream by now, or one for each thread.
  if (wanted && last_) stream_->wait_for(*last_);
}

InputPicture Intake::convert(const InputPicture& picture, bool shares_launch) {
  const Extent size{round_up(picture.size.width, 2), round_up(picture.size.height, 2)};
  const size_t stride = layout_.bytes_of(round_up(size.start_of(3), 256));
  uint8_t* packed = converted_.at_least(device_, places_ * stride) + taken_.size() * stride;
  // A pass file knows its frames by their detail, to which dither would add.
  const bool may_dither = !config_.lossless && !config_.reads_pass && !config_.writes_pass;
  ConvertRgb::Job job{picture.size, {}, *picture.rgb, *rgb_matrix(config_), size, may_dither, layout_.depth, packed};
  std::ranges::copy(picture.planes, job.channels);
  shares_launch ? conversions_.push_back(job) : stream_->launch<ConvertRgb>(job);
  return InputPicture::packed(size, layout_.depth, packed);
}

InputPicture Intake::denoise(const InputPicture& picture) {
  std::swap(denoised_[0], denoised_[1]);
  Denoise::Job job{picture.size,    {},
                   config_.denoise, last_denoised_,
                   layout_.depth,   denoised_[0].at_least(device_, layout_.packed_bytes())};
  std::ranges::copy(picture.planes, job.planes);
  stream_->launch<Denoise>(job);
  last_denoised_ = job.packed;
  return InputPicture::packed(picture.size, layout_.depth, job.packed);
}

// After a failure no event follows the work, and the caller's stream may be gone by the time that the encoder closes.
void Intake::guarded(const auto& step) {
  try {
    step();
  } catch (...) {
    if (stream_) stream_->drain();
    throw;
  }
}

bool Intake::take(const InputPicture& picture, SourcePtr source) {
  const Extent size{layout_.width, layout_.height};
  const Extent even{round_up(picture.size.width, 2), round_up(picture.size.height, 2)};
  const bool shares_launch = picture.rgb && picture.on_gpu && even == size && config_.denoise == 0;
  if (taken_.empty()) {
    choose_stream(picture);
    places_ = shares_launch ? std::min(1 + picture.following, frames_in_a_launch(layout_)) : 1;
  }
  guarded([&] {
    InputPicture ready = picture.on_gpu ? picture : stager_.upload(picture, *stream_);
    ready = ready.rgb ? convert(ready, shares_launch) : recolourer_.recolour(ready, *stream_);
    if (ready.size != size) ready = scaler_.scale(ready, *stream_);
    if (config_.denoise > 0) ready = denoise(ready);
    ingestions_.push_back({layout_, {ready.planes[0], ready.planes[1], ready.planes[2]}, source->picture});
    taken_.push_back(std::move(source));
  });
  return std::ssize(taken_) == places_;
}

std::vector<SourcePtr> Intake::launch() {
  if (taken_.empty()) return {};
  guarded([&] {
    stream_->launch<ConvertRgb>(conversions_);
    stream_->launch<Ingest>(ingestions_);
    last_ = stream_->record(callers_stream_ ? runtime::Waiting::kSleeps : runtime::Waiting::kSpins);
  });
  conversions_.clear();
  ingestions_.clear();
  for (const SourcePtr& source : taken_) source->ingested = last_;
  return std::exchange(taken_, {});
}

void Intake::finish() {
  if (!last_) return;
  last_->wait();
  stream_->report_times();
}

}  // namespace warpenc
