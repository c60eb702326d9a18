// The decoded frames of a stretch of the input, with timestamps that rise.
#pragma once

#include <optional>
#include <string>

#include "media/base/video_format.h"
#include "media/read/decoder.h"
#include "media/read/demuxer.h"

namespace warpenc::media {

class FrameReader {
 public:
  // Decodes the first frame, which says more surely than the container what the video is. `device` may decode.
  FrameReader(const Input& input, const std::string& device, Listener& listener);

  [[nodiscard]] Demuxer& demuxer() { return *demuxer_; }
  [[nodiscard]] AVRational fps() const { return fps_; }
  [[nodiscard]] AVRational timebase() const { return timebase_; }
  [[nodiscard]] bool starts_interlaced() const { return starts_interlaced_; }
  [[nodiscard]] int64_t damaged_frames() const { return decoder_->damaged_frames() - damaged_before_; }

  // Null at the end.
  [[nodiscard]] AVFrame* frame() const { return frame_; }
  [[nodiscard]] const FrameTime& time() const { return time_; }

  void advance();
  // To the first frame at this time or after it.
  void advance_to(int64_t pts);
  // To a keyframe before this time, if it is far off and the file has an index. It never goes back.
  void jump_towards(int64_t pts);
  // Only the demuxer may be used afterwards.
  void close_decoder() {
    frame_ = nullptr;
    decoder_.reset();
  }

 private:
  void start(const Input& input, AVBufferRef* gpu);
  void stamp();
  [[nodiscard]] bool is_worth_a_jump(int64_t pts) const;
  void jump_before(int64_t pts);

  Listener& listener_;
  std::optional<Demuxer> demuxer_;
  std::optional<Decoder> decoder_;
  std::optional<TimestampMender> mender_;
  bool has_timestamps_ = false;
  bool rate_is_measured_ = false;
  bool starts_interlaced_ = false;
  int ticks_ = 1;  // To each of the file's: two where a field would else start between them.
  AVRational fps_{};
  AVRational timebase_{};
  AVFrame* frame_ = nullptr;
  FrameTime time_;
  int64_t damaged_before_ = 0;
};

}  // namespace warpenc::media
