#include "encoder/input/stager.h"

#ifdef __SSE2__
#include <emmintrin.h>
#endif

#include <algorithm>
#include <cstdlib>
#include <cstring>

namespace warpenc {
namespace {

constexpr size_t kBuffers = 3;  // Two, and one more so that the caller need not sleep until an upload ends.
constexpr int kMaxCopiers = 5;
// Waking a thread takes longer than its share of a copy, so at full speed the copiers stay up for the next frame.
constexpr std::chrono::microseconds kCopierLinger{120};
constexpr size_t kBytesPerCopier = 256 << 10;

// Apart from the context's threads, whose entropy coding would keep a copy waiting for milliseconds.
std::shared_ptr<runtime::ThreadPool> shared_copiers() {
  static runtime::SharedThreads copiers;
  return copiers.get(kMaxCopiers, kCopierLinger);
}

// Writes around the cache, since only the GPU will read it. That spares reading each line before it is written. A core
// fetches ahead only within a page, so it copies four stretches side by side, which takes a third off the time.
void copy_to_pinned(uint8_t* to, const uint8_t* from, size_t bytes) {
#ifdef __SSE2__
  constexpr size_t kLine = 64;
  constexpr size_t kStretches = 4;
  constexpr size_t kAhead = 1024;
  const size_t head = std::min(bytes, -reinterpret_cast<uintptr_t>(to) % kLine);
  const size_t stretch = (bytes - head) / (kStretches * kLine) * kLine;
  const size_t end = head + kStretches * stretch;
  std::memcpy(to, from, head);
  for (size_t first = head; first < head + stretch; first += kLine) {
    for (size_t line = first; line < end; line += stretch) {
      __builtin_prefetch(from + std::min(line + kAhead, end - 1), 0, 2);
      for (size_t at = line; at < line + kLine; at += sizeof(__m128i))
        _mm_stream_si128(reinterpret_cast<__m128i*>(to + at),
                         _mm_loadu_si128(reinterpret_cast<const __m128i*>(from + at)));
    }
  }
  _mm_sfence();
  std::memcpy(to + end, from + end, bytes - end);
#else
  std::memcpy(to, from, bytes);
#endif
}

// Rows that are copied together: those of one plane, or of several that are interleaved.
struct Region {
  InputPlane from;
  Extent size;
  int sample_bytes;  // What is copied at each step.
  size_t start = 0;  // In the pinned buffer.

  [[nodiscard]] bool is_dense() const { return from.step > 0 && from.step <= 2 * sample_bytes; }
  [[nodiscard]] int step() const { return is_dense() ? from.step : sample_bytes; }
  [[nodiscard]] int64_t pitch() const { return int64_t{step()} * (size.width - 1) + sample_bytes; }
  [[nodiscard]] size_t end() const { return start + pitch() * size.height; }

  // Takes in a plane whose samples lie among its own.
  bool absorb(const InputPlane& plane, int bytes) {
    const auto distance = reinterpret_cast<intptr_t>(plane.samples) - reinterpret_cast<intptr_t>(from.samples);
    const int64_t span = std::max<int64_t>(sample_bytes, distance + bytes) - std::min<int64_t>(distance, 0);
    if (plane.pitch != from.pitch || plane.step != from.step || span > std::max(from.step, bytes) || span > 4 * bytes)
      return false;
    if (distance < 0) from.samples = plane.samples;
    sample_bytes = static_cast<int>(span);
    return true;
  }

  void copy_rows(int first, int end, uint8_t* buffer) const {
    const int together = from.pitch == pitch() && is_dense() ? end - first : 1;
    for (int y = first; y < end; y += together) {
      uint8_t* to = buffer + start + y * pitch();
      if (is_dense()) copy_to_pinned(to, from.at(0, y), together * pitch());
      for (int64_t x = 0; !is_dense() && x < size.width; ++x) {
        std::memcpy(to + x * sample_bytes, from.at(static_cast<int>(x), y), sample_bytes);
      }
    }
  }
};

}  // namespace

Stager::Stager(runtime::Device& device, size_t loan_bytes, int threads)
    : device_(device), loan_bytes_(loan_bytes), threads_(threads) {}

// Pinning is slow, so buffers are made when first needed: a stream of GPU frames needs none.
Stager::Staging Stager::take_staging(size_t size) {
  if (free_.size() < kBuffers) return {device_.allocate<uint8_t>(size, runtime::Memory::kPinned), size, nullptr};
  Staging& oldest = free_.front();
  if (oldest.uploaded) oldest.uploaded->wait();
  if (oldest.size < size) {
    size = std::max(size, 2 * oldest.size);
    oldest.bytes = device_.allocate<uint8_t>(size, runtime::Memory::kPinned);
    oldest.size = size;
  }
  Staging staging = std::move(oldest);
  free_.pop_front();
  return staging;
}

uint8_t* Stager::borrow() { return lent_.emplace_back(take_staging(loan_bytes_)).bytes; }

void Stager::give_back(const uint8_t* buffer) {
  const auto loan = std::ranges::find(lent_, buffer, &Staging::bytes);
  if (loan == lent_.end()) return;
  free_.push_back(std::move(*loan));
  lent_.erase(loan);
}

uint8_t* Stager::send_newest(size_t size, runtime::Stream& stream) {
  uint8_t* landing = landing_.at_least(device_, size);
  stream.upload(landing, free_.back().bytes, size);
  free_.back().uploaded = stream.record(runtime::Waiting::kSleeps);
  return landing;
}

InputPicture Stager::upload(InputPicture picture, runtime::Stream& stream) {
  give_back(picture.loan);
  if (!device_.backend().is_gpu()) return picture;
  if (picture.loan != nullptr) {
    const uint8_t* landing = send_newest(loan_bytes_, stream);
    for (InputPlane& plane : picture.planes) plane.samples = landing + (plane.samples - picture.loan);
    return picture;
  }

  std::vector<Region> regions;
  std::array<size_t, 3> homes{};
  for (int plane = 0; plane < 3; ++plane) {
    const Region own{picture.planes[plane], picture.size_of(plane), picture.sample_bytes()};
    if (plane == 0 || regions.back().size != own.size || !regions.back().absorb(own.from, own.sample_bytes))
      regions.push_back(own);
    homes[plane] = regions.size() - 1;
  }
  for (size_t i = 1; i < regions.size(); ++i) regions[i].start = (regions[i - 1].end() + 15) & ~size_t{15};
  const size_t size = regions.back().end();
  const auto bands = static_cast<int>(1 + size / kBytesPerCopier);
  if (!copiers_) copiers_ = shared_copiers();
  free_.push_back(take_staging(size));
  device_.client().clock().time("staging", {"calling thread", 1}, [&] {
    copiers_->parallel_for(bands, std::min(threads_, (bands + 1) / 2), [&](int band) {
      for (const Region& region : regions) {
        const int rows = region.size.height;
        region.copy_rows(rows * band / bands, rows * (band + 1) / bands, free_.back().bytes);
      }
    });
  });
  const uint8_t* landing = send_newest(size, stream);
  for (int plane = 0; plane < 3; ++plane) {
    const Region& region = regions[homes[plane]];
    const ptrdiff_t within = picture.planes[plane].samples - region.from.samples;
    picture.planes[plane] = {landing + region.start + within, region.pitch(), region.step()};
  }
  return picture;
}

}  // namespace warpenc
