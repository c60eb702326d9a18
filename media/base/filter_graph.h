// A chain of libav's filters, for pictures or for sound.
#pragma once

#include <string>

#include "media/base/libav.h"

namespace warpenc::media {

class FilterGraph {
 public:
  // `filters` is as on ffmpeg's command line. All frames must be like `model`.
  FilterGraph(const AVFrame& model, AVRational timebase, const std::string& filters);

  [[nodiscard]] bool takes(const AVFrame& frame) const;

  // Null ends the input.
  void push(AVFrame* frame);

  // For filters that give each frame back at once.
  AvPtr<AVFrame> apply(AVFrame& frame);

  // Null when there is none for now.
  AvPtr<AVFrame> pull();

 private:
  std::string action_;
  std::string layout_;
  AvPtr<AVFilterGraph> graph_ = own(avfilter_graph_alloc());
  AVFilterContext* source_;
  AVFilterContext* sink_;
};

}  // namespace warpenc::media
