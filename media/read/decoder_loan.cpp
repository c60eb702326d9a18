#include "media/read/decoder_loan.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <mutex>
#include <span>
#include <utility>

namespace warpenc::media {
namespace {

// Spare decoders hold GPU memory. So there are only a few for each that has been in use at once, enough for a mix of
// kinds, and their pictures together are no larger than sixteen of 1080p, unless they were all in use at once.
constexpr int kSparesForEachLoan = 3;
constexpr int64_t kMostSparePixels = int64_t{16} * 1920 * 1088;

struct Spares {
  std::mutex mutex;
  std::list<SpareDecoder> decoders;  // The newest first.
  int loans = 0;
  int most_loans = 0;

  [[nodiscard]] bool are_too_many() const {
    int64_t pixels = 0;
    for (const SpareDecoder& spare : decoders) pixels += int64_t{spare.context->width} * spare.context->height;
    return std::ssize(decoders) > (pixels > kMostSparePixels ? 1 : kSparesForEachLoan) * most_loans - loans;
  }
};

// Never destroyed, since at exit the driver may have gone first.
Spares& spares() {
  static auto* const kSpares = new Spares;
  return *kSpares;
}

std::string kind_of(const AVCodecParameters& codec, const AVBufferRef* gpu) {
  const auto facts = std::to_array<int>(
      {codec.codec_id, static_cast<int>(codec.codec_tag), codec.format, codec.width, codec.height, codec.profile,
       codec.level, codec.sample_aspect_ratio.num, codec.sample_aspect_ratio.den, codec.field_order, codec.color_range,
       codec.color_primaries, codec.color_trc, codec.color_space, codec.chroma_location, codec.video_delay});
  return fmt::format("{} {} {:02x}", fmt::ptr(gpu), fmt::join(facts, " "),
                     fmt::join(std::span(codec.extradata, codec.extradata_size), ""));
}

}  // namespace

DecoderLoan::DecoderLoan(const AVStream& stream, const AVBufferRef* gpu) : delay_(stream.codecpar->video_delay) {
  place_.push_back({kind_of(*stream.codecpar, gpu), nullptr});
  const std::lock_guard lock(spares().mutex);
  spares().most_loans = std::max(spares().most_loans, ++spares().loans);
}

DecoderLoan::~DecoderLoan() {
  std::list<SpareDecoder> ended;  // Outside the lock.
  Spares& all = spares();
  const std::lock_guard lock(all.mutex);
  --all.loans;
  while (all.are_too_many()) ended.splice(ended.end(), all.decoders, std::prev(all.decoders.end()));
}

AvPtr<AVCodecContext> DecoderLoan::take() const {
  const std::lock_guard lock(spares().mutex);
  const auto spare = std::ranges::find(spares().decoders, place_.front().kind, &SpareDecoder::kind);
  if (spare == spares().decoders.end()) return nullptr;
  AvPtr<AVCodecContext> decoder = std::move(spare->context);
  spares().decoders.erase(spare);
  return decoder;
}

void DecoderLoan::watch(const AVFrame& frame) {
  if (!surfaces_ && frame.hw_frames_ctx != nullptr) surfaces_ = own(av_buffer_ref(frame.hw_frames_ctx));
  const auto is_passing = [](const AVFrameSideData* data) { return data->type == AV_FRAME_DATA_SEI_UNREGISTERED; };
  is_plain_ = is_plain_ && frame.hw_frames_ctx != nullptr && frame.hw_frames_ctx->data == surfaces_->data &&
              std::ranges::all_of(std::span(frame.side_data, frame.nb_side_data), is_passing);
}

void DecoderLoan::give_back(AvPtr<AVCodecContext> decoder) {
  place_.front().context = std::move(decoder);
  const std::lock_guard lock(spares().mutex);
  spares().decoders.splice(spares().decoders.begin(), place_);
}

void close_spare_decoders() {
  std::list<SpareDecoder> ended;
  const std::lock_guard lock(spares().mutex);
  ended.swap(spares().decoders);
  spares().most_loans = spares().loans;
}

}  // namespace warpenc::media
