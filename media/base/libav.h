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
#include <string_view>

namespace warpenc::media {

struct AvDeleter {
  void operator()(AVBSFContext* context) const { av_bsf_free(&context); }
  void operator()(AVBufferRef* buffer) const { av_buffer_unref(&buffer); }
  void operator()(AVCodecContext* context) const { avcodec_free_context(&context); }
  void operator()(AVFilterGraph* graph) const { avfilter_graph_free(&graph); }
  void operator()(AVFormatContext* context) const;
  void operator()(AVFrame* frame) const { av_frame_free(&frame); }
  void operator()(AVIOContext* file) const { avio_closep(&file); }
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
  bool operator==(const Size&) const = default;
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
bool is_keyframe(const AVFrame& frame);
bool is_interlaced(const AVFrame& frame);
void mark_interlaced(AVFrame& frame, bool top_field_first);

// Empty where there is none.
std::span<const uint8_t> side_data(const AVFrame& frame, AVFrameSideDataType type);
void add_side_data(AVFrame& frame, AVFrameSideDataType type, std::span<const uint8_t> data);
std::span<const uint8_t> side_data(const AVStream& stream, AVPacketSideDataType type);
void add_side_data(AVStream& stream, AVPacketSideDataType type, std::span<const uint8_t> data);

inline std::span<AVStream* const> streams_of(const AVFormatContext& file) { return {file.streams, file.nb_streams}; }

// Whether its demuxer is among these, which have commas between them.
inline bool is_format(const AVFormatContext& file, const char* names) {
  const std::string_view name = file.iformat->name;
  return av_match_name(std::string(name.substr(0, name.find(','))).c_str(), names) != 0;
}

// Empty where there is none.
std::string tag(const AVDictionary* tags, const char* key);

// Null if libav has none that takes it.
AvPtr<AVCodecContext> open_track_decoder(const AVStream& stream);

inline constexpr AVRational kMicroseconds{1, AV_TIME_BASE};

}  // namespace warpenc::media
