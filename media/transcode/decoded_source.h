// The general path: any file or pipe that libav can read.
#pragma once

#include <atomic>
#include <optional>
#include <string>

#include "media/convert/converter.h"
#include "media/convert/deinterlacer.h"
#include "media/convert/picture_filter.h"
#include "media/convert/retimer.h"
#include "media/convert/scene_finder.h"
#include "media/convert/sei_messages.h"
#include "media/convert/timecode_counter.h"
#include "media/read/frame_reader.h"
#include "media/transcode/source.h"

namespace warpenc::media {

class DecodedSource final : public Source {
 public:
  // Timestamps of the reader's, from the first that belongs to it up to the first that does not.
  struct Window {
    int64_t start;
    int64_t end;
  };

  // The frame is valid only during the call. For clips by scenes, `force_keyframe` marks the first of each.
  using FrameSink = std::function<void(const warpenc_frame&)>;

  DecodedSource(const Job& job, Listener& listener);
  // A part of `whole`, with its format and its origin. `whole` counts the damage.
  DecodedSource(const Job& job, DecodedSource& whole, Window window, const std::string& device);

  [[nodiscard]] const VideoFormat& format() const override { return format_; }
  void feed(Encoder& encoder, const GoesOn& goes_on, const std::function<void()>& after_frame) override;
  [[nodiscard]] int64_t damaged_frames() const override { return damaged_frames_; }
  [[nodiscard]] std::vector<StageTime> stage_times() const override { return {decode_time_, convert_time_}; }
  Demuxer* demuxer() override { return &reader_.demuxer(); }

  // As feed(), for any number of encoders. Only with `to_gpu` may the frames be in GPU memory.
  void feed_frames(bool to_gpu, const GoesOn& goes_on, const FrameSink& sink);

  // Frames before this timestamp of the output are not wanted, and need not be decoded.
  void skip_to(int64_t pts);

  // Of a source whose parts have done the reading. The demuxer stays, and another thread may be using it.
  void close_decoder();

  // Where a part must start for its first frame to be this one of the output.
  [[nodiscard]] int64_t cut_before(int64_t frame) const;
  [[nodiscard]] bool is_retimed() const { return retimer_.has_value(); }
  [[nodiscard]] Window window() const { return window_; }

 private:
  void enter_window(const Job& job);
  PictureRules plan_geometry(const Job& job);
  void describe_pictures(const Job& job);
  void change_rate(AVRational fps);
  void send_picture(const Picture& picture, bool to_gpu, const FrameSink& sink);
  void show_as_timed(const std::function<bool(const Picture&)>& show);
  void show_retimed(const std::function<bool(const Picture&)>& show);
  void advance();
  std::optional<Picture> read_picture();
  void next_picture();

  Listener& listener_;
  DecodedSource* whole_ = this;
  FrameReader reader_;
  Window window_{};
  int64_t origin_ = 0;
  bool is_lossless_;
  bool may_scale_;  // Frames that are unlike the first.
  MessageRules message_rules_;
  FieldRule field_rule_;
  Deinterlacer deinterlacer_{field_rule_, listener_};
  std::optional<PictureFilter> filter_;
  std::optional<SceneFinder> scenes_;
  int64_t wanted_from_ = INT64_MIN;
  bool read_any_ = false;
  bool read_all_ = false;
  std::optional<Picture> picture_;  // Nothing at the end.
  Size first_size_;
  std::optional<Converter> converter_;
  VideoFormat format_;
  std::optional<Retimer> retimer_;
  std::optional<TimecodeCounter> timecodes_;
  bool fills_lead_ = false;  // The first picture is repeated back to the origin.
  std::atomic<int64_t> damaged_frames_ = 0;
  StageTime decode_time_{"decode", kMainThread};
  StageTime convert_time_{"convert", kMainThread};
};

}  // namespace warpenc::media
