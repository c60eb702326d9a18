// Deinterlaces, tone-maps and turns the frames that need it. One comes out for each that goes in.
#pragma once

#include <deque>
#include <optional>
#include <span>
#include <string>

#include "media/base/filter_graph.h"
#include "media/base/listener.h"

namespace warpenc::media {

// How a display matrix turns and mirrors the picture, to the nearest quarter.
struct Orientation {
  explicit Orientation(std::span<const uint8_t> display_matrix);

  bool sideways = false;
  std::string filters;  // That do the same to the pixels. Empty for an upright one.
};

class PictureFilter {
 public:
  // `turn` is an Orientation's filters.
  PictureFilter(std::string turn, Listener& listener) : turn_(std::move(turn)), listener_(listener) {}

  // Null ends the input.
  void push(const AVFrame* frame);

  // Null when there is none for now.
  AvPtr<AVFrame> pull();

 private:
  [[nodiscard]] std::string filters_for(const AVFrame& frame);
  void end_graph();

  std::string turn_;
  Listener& listener_;
  bool interlaced_ = false;  // Any frame so far.
  std::string filters_;
  std::optional<FilterGraph> graph_;
  int64_t count_ = 0;
  std::deque<AvPtr<AVFrame>> ready_;
};

}  // namespace warpenc::media
