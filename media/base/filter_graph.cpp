#include "media/base/filter_graph.h"

#include <fmt/core.h>

#include <array>
#include <stdexcept>

extern "C" {
#include <libavfilter/buffersink.h>
#include <libavfilter/buffersrc.h>
}

namespace warpenc::media {
namespace {

std::string layout_of(const AVFrame& frame) {
  if (frame.nb_samples == 0) return fmt::format("video_size={}x{}:pix_fmt={}", frame.width, frame.height, frame.format);
  std::array<char, 256> channels{};
  av_channel_layout_describe(&frame.ch_layout, channels.data(), channels.size());
  return fmt::format("sample_rate={}:sample_fmt={}:channel_layout={}", frame.sample_rate, frame.format,
                     channels.data());
}

}  // namespace

FilterGraph::FilterGraph(const AVFrame& model, AVRational timebase, const std::string& filters)
    : action_("cannot filter with " + filters), layout_(layout_of(model)) {
  const std::string text = fmt::format("{0}buffer@in={1}:time_base={2}/{3},{4},{0}buffersink@out",
                                       model.nb_samples > 0 ? "a" : "", layout_, timebase.num, timebase.den, filters);
  // Exact, so that the output does not depend on the processor's instruction sets.
  graph_->scale_sws_opts = allocated(av_strdup("flags=bicubic+accurate_rnd+bitexact"));
  AVFilterInOut* inputs = nullptr;
  AVFilterInOut* outputs = nullptr;
  check(avfilter_graph_parse2(graph_.get(), text.c_str(), &inputs, &outputs), action_);  // No end is left open.
  source_ = graph_->filters[0];
  sink_ = graph_->filters[graph_->nb_filters - 1];
  check(avfilter_graph_config(graph_.get(), nullptr), action_);
}

bool FilterGraph::takes(const AVFrame& frame) const { return layout_of(frame) == layout_; }

void FilterGraph::push(AVFrame* frame) { check(av_buffersrc_add_frame(source_, frame), action_); }

AvPtr<AVFrame> FilterGraph::apply(AVFrame& frame) {
  push(&frame);
  auto result = pull();
  if (!result) throw std::runtime_error(action_ + ": a frame was held back");
  return result;
}

AvPtr<AVFrame> FilterGraph::pull() {
  auto frame = own(av_frame_alloc());
  const int result = av_buffersink_get_frame(sink_, frame.get());
  if (result == AVERROR(EAGAIN) || result == AVERROR_EOF) return nullptr;
  check(result, action_);
  return frame;
}

}  // namespace warpenc::media
