// Makes a picture of each field, so that no motion is lost.
#pragma once

#include <deque>
#include <optional>

#include "media/base/filter_graph.h"
#include "media/base/listener.h"
#include "media/convert/picture.h"

namespace warpenc::media {

enum class FieldRule {
  kTwiceTheRate,  // Every frame gives two pictures, a progressive one the same twice, so that the rate stays constant.
  kWhereInterlaced,  // Only interlaced frames do. For a video that starts progressive.
  kFirstField,       // For such a video in an output without timestamps, whose rate cannot change.
  kWoven,            // Frames pass as they are, for a lossless stream.
};

class Deinterlacer {
 public:
  Deinterlacer(FieldRule rule, Listener& listener) : rule_(rule), listener_(listener) {}

  void push(Picture picture);
  void flush();

  // Nothing when there is none for now.
  std::optional<Picture> pull();

 private:
  void release_held(int64_t next_pts);
  void release(Picture first, AvPtr<AVFrame> second, int64_t next_pts);

  FieldRule rule_;
  Listener& listener_;
  std::optional<FilterGraph> graph_;  // From the first interlaced frame on.
  std::optional<Picture> held_;       // The one whose frame the filter holds until it has seen the next.
  int64_t count_ = 0;
  std::deque<Picture> ready_;
};

}  // namespace warpenc::media
