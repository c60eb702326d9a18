// FFmpeg's headers, owners for its objects, and the differences between its versions.
#pragma once

extern "C" {
#include <libavcodec/avcodec.h>
#include <libavcodec/bsf.h>
#include <libavfilter/avfilter.h>
#include <libavformat/avformat.h>
#include <libavutil/avstring.h>
#include <libavutil/cpu.h>
#include <libavutil/hwcontext.h>
#include <libavutil/opt.h>
#include <libavutil/pixdesc.h>
#include <libswscale/swscale.h>
}

#include <cstdint>
#include <memory>
#include <new>
#include <span>
#include <string>

namespace warpenc::media {

struct AvDeleter {
  void operator()(AVBSFContext* context) const { av_bsf_free(&context); }
  void operator()(AVCodecContext* context) const { avcodec_free_context(&context); }
  void operator()(AVFilterGraph* graph) const { avfilter_graph_free(&graph); }
  void operator()(AVFormatContext* context) const;
  void operator()(AVFrame* frame) const { av_frame_free(&frame); }
  void operator()(AVPacket* packet) const { av_packet_free(&packet); }
  void operator()(SwsContext* context) const { sws_freeContext(context); }
};

template <typename T>
using AvPtr = std::unique_ptr<T, AvDeleter>;

template <typename T>
T* allocated(T* pointer) {
  if (pointer == nullptr) throw std::bad_alloc();
  return pointer;
}

template <typename T>
AvPtr<T> own(T* pointer) {
  return AvPtr<T>(allocated(pointer));
}

// Passes a result on, or throws "`action`: cause" if it is an error.
int check(int result, const std::string& action);

// Silences libav. Its error messages often say more than its codes, so the last one of a demuxer or muxer is kept.
void capture_libav_log();
std::string take_libav_message();

struct Size {
  int width = 0;
  int height = 0;
};

// That of the last picture that libav found too large on this thread, or 0x0.
Size take_refused_size();

// Keeps libav from reading the part of a name before a colon as a protocol.
inline std::string file_url(const std::string& path) { return "file:" + path; }

// What the samples are, in host or GPU memory.
AVPixelFormat samples_format(const AVFrame& frame);

// Nothing but a new reference for a frame that is there already.
AvPtr<AVFrame> on_host(const AVFrame& frame);

int64_t frame_duration(const AVFrame& frame);
bool is_interlaced(const AVFrame& frame);
std::span<const uint8_t> side_data(const AVStream& stream, AVPacketSideDataType type);
void add_side_data(AVStream& stream, AVPacketSideDataType type, std::span<const uint8_t> data);

inline constexpr AVRational kMicroseconds{1, AV_TIME_BASE};

}  // namespace warpenc::media
