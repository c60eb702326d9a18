// The fast path: a Y4M file whose frames need no conversion. One thread cannot copy them as fast as a GPU encodes
// them, so several read them, each straight into one of the encoder's pinned buffers.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>

#include "media/files/input_file.h"
#include "media/read/y4m_header.h"
#include "media/transcode/source.h"

namespace warpenc::media {

class Y4mSource final : public Source {
 public:
  Y4mSource(std::unique_ptr<InputFile> file, const Y4mHeader& header);

  [[nodiscard]] const VideoFormat& format() const override { return format_; }
  void feed(Encoder& encoder, const GoesOn& goes_on, const std::function<void()>& after_frame) override;
  [[nodiscard]] std::vector<StageTime> stage_times() const override { return {read_time_}; }

 private:
  // Steps over the next frame, and returns where its samples are. Nothing at the end of the file.
  std::optional<int64_t> find_samples(int64_t index);
  void read_samples(int64_t offset, const warpenc_frame& frame) const;
  [[noreturn]] void fail_cut_off(int64_t index) const;

  std::unique_ptr<InputFile> file_;
  VideoFormat format_;
  int64_t frame_bytes_;
  int64_t position_;
  StageTime read_time_{"read", "reader threads"};
};

}  // namespace warpenc::media
