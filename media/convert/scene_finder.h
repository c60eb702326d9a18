// Marks the pictures that start a scene: those after a hard cut. A fade or a dissolve is none.
#pragma once

#include <cstdint>
#include <deque>
#include <optional>
#include <vector>

#include "media/convert/picture.h"

namespace warpenc::media {

// Pictures come out a few later than they go in, and in host memory.
class SceneFinder {
 public:
  // Nothing marks the end.
  void push(std::optional<Picture> picture);
  std::optional<Picture> pull();
  [[nodiscard]] bool has_ended() const { return has_ended_; }

 private:
  std::vector<int> thumbnail_of(const AVFrame& frame);

  AvPtr<SwsContext> sampler_;
  std::vector<int> last_thumbnail_;
  std::deque<Picture> waiting_;
  std::deque<double> changes_;  // Of each waiting picture from the one before it, and of a few that have gone.
  bool has_ended_ = false;
};

}  // namespace warpenc::media
