// Brings pictures to a constant frame rate, by dropping and repeating them.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "media/convert/picture.h"

namespace warpenc::media {

// Each frame of the output shows the picture that is on screen at its time. Its timestamp is its number.
class Retimer {
 public:
  struct Clocks {
    AVRational timebase;  // Of the pictures that go in, as are the next two.
    AVRational fps;
    int64_t origin;  // The time of frame 0.
    AVRational output_fps;
  };

  // With `fills_lead`, the first picture is repeated back to the origin.
  Retimer(const Clocks& clocks, bool fills_lead) : clocks_(clocks), fills_lead_(fills_lead) {}

  // A file is parted at the first multiple of `keyint` from the first picture after a cut. Both parts see that picture,
  // so together they make the frames that one retimer would.
  [[nodiscard]] Retimer for_part(bool is_first, std::optional<int64_t> cut, int64_t keyint) const;

  [[nodiscard]] const Clocks& clocks() const { return clocks_; }
  // Whether no further picture is needed.
  [[nodiscard]] bool is_done() const { return next_ >= end_; }

  // Nothing marks the end. All frames must be pulled before the next call.
  void push(std::optional<Picture> picture);
  std::optional<Picture> pull();

 private:
  [[nodiscard]] int64_t first_frame_from(int64_t pts) const;
  [[nodiscard]] int64_t keyframe_from(int64_t frame) const { return (frame + keyint_ - 1) / keyint_ * keyint_; }

  Clocks clocks_;
  bool fills_lead_;
  bool is_first_part_ = true;
  std::optional<int64_t> cut_;
  int64_t keyint_ = 1;

  std::optional<Picture> shown_;
  std::optional<Picture> coming_;
  std::vector<SeiMessage> captions_;  // They are a stream of commands, so each goes out exactly once.
  bool starts_scene_ = false;
  bool has_output_ = false;
  int64_t next_ = 0;
  int64_t shown_until_ = 0;
  int64_t end_ = INT64_MAX;
};

}  // namespace warpenc::media
