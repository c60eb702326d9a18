#include "encoder/pipeline/uploader.h"

#ifdef __SSE2__
#include <emmintrin.h>
#endif

#include <algorithm>
#include <cstring>

#include "cuda/kernels/ingest.h"

namespace warpenc {
namespace {

constexpr size_t kBuffers = 3;  // Two, and one more so that the caller need not sleep until an upload ends.
constexpr int kMaxCopiers = 5;
// Waking a thread takes longer than its share of a copy, so at full speed the copiers stay up for the next frame.
constexpr std::chrono::microseconds kCopierLinger{120};
constexpr size_t kBytesPerCopier = 256 << 10;

// Writes around the cache, since only the GPU will read it. That spares reading each line before it is written.
void copy_to_pinned(uint8_t* to, const uint8_t* from, size_t bytes) {
#ifdef __SSE2__
  const size_t head = std::min(bytes, -reinterpret_cast<uintptr_t>(to) % sizeof(__m128i));
  std::memcpy(to, from, head);
  for (to += head, from += head, bytes -= head; bytes >= sizeof(__m128i); bytes -= sizeof(__m128i)) {
    _mm_stream_si128(reinterpret_cast<__m128i*>(to), _mm_loadu_si128(reinterpret_cast<const __m128i*>(from)));
    to += sizeof(__m128i);
    from += sizeof(__m128i);
  }
  _mm_sfence();
#endif
  std::memcpy(to, from, bytes);
}

}  // namespace

Uploader::Uploader(runtime::Device& device, const Layout& layout, int threads, runtime::StageClock& clock)
    : device_(device),
      layout_(layout),
      clock_(clock),
      stream_(device.make_stream(runtime::Priority::kHigh, {"upload queue", 1})) {
  if (!device.is_gpu()) return;
  const auto wanted = static_cast<int>(1 + layout.packed_bytes() / (2 * kBytesPerCopier));
  copiers_ = std::make_unique<runtime::ThreadPool>(std::min({threads, kMaxCopiers, wanted}), kCopierLinger);
  landing_ = device.allocate<uint8_t>(layout.packed_bytes());
}

// Pinning is slow, so buffers are made when first needed: a stream of GPU frames needs none.
Uploader::Staging Uploader::take_staging() {
  if (free_.size() < kBuffers) return {device_.allocate_pinned<uint8_t>(layout_.packed_bytes()), device_.make_event()};
  free_.front().uploaded->wait();
  Staging staging = std::move(free_.front());
  free_.pop_front();
  return staging;
}

uint8_t* Uploader::borrow() { return lent_.emplace_back(take_staging()).bytes; }

void Uploader::give_back(const uint8_t* buffer) {
  const auto loan = std::ranges::find(lent_, buffer, &Staging::bytes);
  if (loan == lent_.end()) return;
  free_.push_back(std::move(*loan));
  lent_.erase(loan);
}

warpenc_frame Uploader::packed_frame(warpenc_format format, uint8_t* bytes) const {
  const ptrdiff_t luma = ptrdiff_t{layout_.width} * layout_.height;
  warpenc_frame frame{};
  frame.format = format;
  frame.planes[0] = bytes;
  frame.planes[1] = bytes + luma;
  frame.planes[2] = bytes + luma + luma / 4;
  frame.pitches[0] = layout_.width;
  frame.pitches[1] = frame.pitches[2] = format == WARPENC_FORMAT_NV12 ? layout_.width : layout_.width / 2;
  return frame;
}

void Uploader::stage(const warpenc_frame& frame, uint8_t* packed) {
  const warpenc_frame to = packed_frame(frame.format, packed);
  const int planes = frame.format == WARPENC_FORMAT_NV12 ? 2 : 3;
  const auto bands = static_cast<int>(1 + layout_.packed_bytes() / kBytesPerCopier);
  copiers_->parallel_for(bands, bands, [&](int band) {
    for (int plane = 0; plane < planes; ++plane) {
      const ptrdiff_t rows = plane == 0 ? layout_.height : layout_.height / 2;
      const ptrdiff_t length = to.pitches[plane];
      const ptrdiff_t end = rows * (band + 1) / bands;
      const ptrdiff_t first = rows * band / bands;
      const ptrdiff_t together = frame.pitches[plane] == length ? end - first : 1;
      for (ptrdiff_t y = first; y < end; y += together) {
        copy_to_pinned(static_cast<uint8_t*>(to.planes[plane]) + y * length,
                       static_cast<const uint8_t*>(frame.planes[plane]) + y * frame.pitches[plane], together * length);
      }
    }
  });
}

void Uploader::ingest(const warpenc_frame& frame, SourceFrame& source) {
  const auto plane = [&](int index, int first, int step) {
    return InputPlane{static_cast<const uint8_t*>(frame.planes[index]) + first, frame.pitches[index], step};
  };
  const bool nv12 = frame.format == WARPENC_FORMAT_NV12;
  stream_->launch<Ingest>(Ingest::Job{
      layout_, {plane(0, 0, 1), plane(1, 0, nv12 ? 2 : 1), nv12 ? plane(1, 1, 2) : plane(2, 0, 1)}, source.picture});
  stream_->record(*source.ingested);
}

void Uploader::upload(const warpenc_frame& frame, SourceFrame& source) {
  auto* first_plane = static_cast<uint8_t*>(frame.planes[0]);
  if (frame.memory == WARPENC_MEMORY_CUDA) {
    stream_->follow(frame.cuda_stream);
    ingest(frame, source);
    stream_->precede(frame.cuda_stream);
    return;
  }
  if (!device_.is_gpu()) {
    ingest(frame, source);
    give_back(first_plane);
    return;
  }
  // Either way, the buffer to upload ends up last among the free ones before anything can fail.
  if (std::ranges::find(lent_, first_plane, &Staging::bytes) != lent_.end()) {
    give_back(first_plane);
  } else {
    free_.push_back(take_staging());
    clock_.time("staging", {"calling thread", 1}, [&] { stage(frame, free_.back().bytes); });
  }
  stream_->upload(landing_, free_.back().bytes, layout_.packed_bytes());
  stream_->record(*free_.back().uploaded);
  ingest(packed_frame(frame.format, landing_), source);
}

}  // namespace warpenc
