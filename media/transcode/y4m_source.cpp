#include "media/transcode/y4m_source.h"

#include <fmt/core.h>

#include <algorithm>
#include <deque>
#include <future>
#include <stdexcept>
#include <string_view>
#include <thread>
#include <utility>

#include "media/base/worker_pool.h"

namespace warpenc::media {
namespace {

constexpr std::string_view kBareFrameHeader = "FRAME\n";

// A slow core copies 1,500 frames of 1080p a second, so eight outrun the bus to the GPU.
constexpr int kMaxReaders = 8;

struct Loan {
  warpenc_frame frame;
  std::future<double> filled;
};

}  // namespace

Y4mSource::Y4mSource(std::unique_ptr<InputFile> file, const Y4mHeader& header)
    : file_(std::move(file)),
      format_(header.format),
      frame_bytes_(int64_t{format_.width} * format_.height / 2 * 3),
      position_(header.size) {
  if (file_->size() == position_) throw std::runtime_error(fmt::format("'{}' has no frames", file_->path()));
  format_.estimated_frames = (file_->size() - position_) / (frame_bytes_ + kBareFrameHeader.size());
}

void Y4mSource::feed(Encoder& encoder, const GoesOn& goes_on, const std::function<void()>& after_frame) {
  const int max_loans = encoder.info().max_borrowed_frames;
  const int cores = std::max(1U, std::thread::hardware_concurrency());
  read_time_.parallelism = std::min({max_loans, cores, kMaxReaders});
  WorkerPool readers(read_time_.parallelism);
  std::deque<Loan> loans;

  const auto send_oldest = [&] {
    read_time_.seconds += loans.front().filled.get();
    encoder.send(loans.front().frame);
    loans.pop_front();
    after_frame();
  };

  for (int64_t index = 0; goes_on(index); ++index) {
    const auto offset = find_samples(index);
    if (!offset) break;
    if (std::ssize(loans) == max_loans) send_oldest();
    warpenc_frame frame = encoder.borrow();
    frame.pts = index;
    frame.duration = 1;
    loans.push_back({frame, readers.post([this, start = *offset, frame] { read_samples(start, frame); })});
  }
  while (!loans.empty()) send_oldest();
}

std::optional<int64_t> Y4mSource::find_samples(int64_t index) {
  const std::string text = file_->read_text(position_, kMaxY4mLine);
  if (text.empty()) return std::nullopt;
  const size_t end = text.find('\n');
  if (end == std::string::npos && text.size() < kMaxY4mLine) fail_cut_off(index);
  if (end == std::string::npos || !(text.starts_with(kBareFrameHeader) || text.starts_with("FRAME "))) {
    throw std::runtime_error(fmt::format("'{}' is damaged: no FRAME header at byte {}", file_->path(), position_));
  }
  const int64_t samples = position_ + end + 1;
  position_ = samples + frame_bytes_;
  return samples;
}

void Y4mSource::read_samples(int64_t offset, const warpenc_frame& frame) const {
  if (std::cmp_less(file_->read(offset, frame.planes[0], frame_bytes_), frame_bytes_)) fail_cut_off(frame.pts);
}

void Y4mSource::fail_cut_off(int64_t index) const {
  throw std::runtime_error(fmt::format("'{}' is cut off in frame {}", file_->path(), index + 1));
}

}  // namespace warpenc::media
