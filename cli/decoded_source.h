// The general path: any file or pipe that libav can read.
#pragma once

#include <string>

#include "cli/converter.h"
#include "cli/decoder.h"
#include "cli/demuxer.h"
#include "cli/source.h"

namespace warpenc::cli {

class DecodedSource final : public Source {
 public:
  // Decodes the first frame, which says more surely than the container what the video is.
  DecodedSource(const std::string& path, Console& console);

  [[nodiscard]] const VideoFormat& format() const override { return format_; }
  int64_t feed(Encoder& encoder, int64_t limit, const std::function<void()>& after_frame) override;
  [[nodiscard]] std::vector<StageTime> stage_times() const override { return {decode_time_, convert_time_}; }
  Demuxer* demuxer() override { return &demuxer_; }

 private:
  void give_first_notices();
  void give_frame_notices(const AVFrame& frame);
  [[nodiscard]] int64_t timestamp_of(const AVFrame& frame) const;
  [[nodiscard]] int64_t duration_of(const AVFrame& frame) const;
  AVFrame* decode();
  warpenc_frame convert(const AVFrame& frame);

  Console& console_;
  Demuxer demuxer_;
  Decoder decoder_;
  AVFrame* first_frame_;  // Valid until the second is decoded.
  int first_width_;
  int first_height_;
  Converter converter_;
  VideoFormat format_;
  StageTime decode_time_{"decode", kMainThread};
  StageTime convert_time_{"convert", kMainThread};
};

}  // namespace warpenc::cli
