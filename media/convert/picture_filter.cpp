#include "media/convert/picture_filter.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <vector>

extern "C" {
#include <libavutil/mastering_display_metadata.h>
}

namespace warpenc::media {
namespace {

constexpr int kLeastInterlacedSide = 8;
constexpr double kWhiteNits = 203;  // What BT.2408 takes for the white of SDR.
constexpr double kUsualPeakNits = 1000;

bool is_hdr(const AVFrame& frame) {
  return frame.color_trc == AVCOL_TRC_SMPTE2084 || frame.color_trc == AVCOL_TRC_ARIB_STD_B67;
}

double peak_nits(const AVFrame& frame) {
  const AVFrameSideData* data = av_frame_get_side_data(&frame, AV_FRAME_DATA_CONTENT_LIGHT_LEVEL);
  const double stated = data != nullptr ? reinterpret_cast<const AVContentLightMetadata*>(data->data)->MaxCLL : 0;
  return std::max(stated, kUsualPeakNits);
}

// The Moebius curve leaves the darker tones as they are. zscale takes no odd sides with subsampled chroma.
std::string tone_mapping(const AVFrame& frame) {
  const bool odd = (frame.width | frame.height) % 2 != 0;
  const bool rgb = (av_pix_fmt_desc_get(samples_format(frame))->flags & AV_PIX_FMT_FLAG_RGB) != 0;
  return fmt::format(
      "{}zscale=t=linear:npl={}{}{},format=gbrpf32le,zscale=p=bt709,tonemap=mobius:desat=0:peak={:.2f},"
      "zscale=t=bt709:m=bt709:r=tv,format={}",
      odd && !rgb ? "format=yuv444p16le," : "", kWhiteNits,
      frame.color_primaries == AVCOL_PRI_UNSPECIFIED ? ":pin=bt2020:p=bt2020" : "",
      frame.colorspace == AVCOL_SPC_UNSPECIFIED && !rgb ? ":min=bt2020nc" : "", peak_nits(frame) / kWhiteNits,
      odd ? "yuv444p" : "yuv420p");
}

}  // namespace

// The matrix takes (x, y) to (ax + cy, bx + dy).
Orientation::Orientation(std::span<const uint8_t> display_matrix) {
  std::array<int32_t, 9> matrix{};
  if (display_matrix.size() < sizeof matrix) return;
  std::memcpy(matrix.data(), display_matrix.data(), sizeof matrix);
  sideways = std::abs(int64_t{matrix[1]}) > std::abs(int64_t{matrix[0]});
  std::vector<const char*> steps;
  if (sideways) steps.push_back("transpose=cclock_flip");
  if (matrix[sideways ? 3 : 0] < 0) steps.push_back("hflip");
  if (matrix[sideways ? 1 : 4] < 0) steps.push_back("vflip");
  filters = fmt::format("{}", fmt::join(steps, ","));
}

std::string PictureFilter::filters_for(const AVFrame& frame) {
  std::vector<std::string> steps;
  interlaced_ |= is_interlaced(frame);
  if (interlaced_ && std::min(frame.width, frame.height) >= kLeastInterlacedSide) {
    listener_.notice("the video is interlaced, and is deinterlaced at its frame rate");
    steps.emplace_back("bwdif=mode=send_frame:deint=interlaced");
  }
  if (is_hdr(frame) && avfilter_get_by_name("zscale") != nullptr) {
    listener_.notice("the video is HDR, and is tone-mapped to BT.709");
    steps.push_back(tone_mapping(frame));
  } else if (is_hdr(frame)) {
    listener_.notice(
        "the video is HDR, and this build of libavfilter has no zscale to tone-map it: it stays tagged as HDR, so "
        "players that ignore the tags will show it washed out");
  }
  if (!turn_.empty()) steps.push_back(turn_);
  return fmt::format("{}", fmt::join(steps, ","));
}

void PictureFilter::end_graph() {
  if (!graph_) return;
  graph_->push(nullptr);
  while (auto frame = graph_->pull()) ready_.push_back(std::move(frame));
  graph_.reset();
}

void PictureFilter::push(const AVFrame* frame) {
  if (frame == nullptr) return end_graph();
  const std::string filters = filters_for(*frame);
  auto input = filters.empty() ? own(av_frame_clone(frame)) : on_host(*frame);
  if (graph_ && (filters != filters_ || !graph_->takes(*input))) end_graph();
  if (filters.empty()) return ready_.push_back(std::move(input));
  if (!graph_) graph_.emplace(*input, AVRational{1, 25}, filters);
  filters_ = filters;
  input->pts = count_++;
  graph_->push(input.get());
  while (auto output = graph_->pull()) ready_.push_back(std::move(output));
}

AvPtr<AVFrame> PictureFilter::pull() {
  if (ready_.empty()) return nullptr;
  auto frame = std::move(ready_.front());
  ready_.pop_front();
  return frame;
}

}  // namespace warpenc::media
