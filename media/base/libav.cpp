#include "media/base/libav.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cstdarg>
#include <cstdio>
#include <sstream>

#include "media/base/errors.h"

namespace warpenc::media {
namespace {

// Demuxers and muxers log on the thread that calls them, so this needs no lock.
thread_local std::array<char, 256> last_message;
thread_local std::array<char, 256> size_complaint;

void keep_message(void* context, int level, const char* format, va_list arguments) {
  if (level > AV_LOG_ERROR || context == nullptr) return;
  if (std::string_view(format).starts_with("Picture size ")) {
    std::vsnprintf(size_complaint.data(), size_complaint.size(), format, arguments);
  } else if (*static_cast<const AVClass**>(context) == avformat_get_class()) {
    std::vsnprintf(last_message.data(), last_message.size(), format, arguments);
  }
}

std::string take_line(std::array<char, 256>& buffer) {
  const std::string message = buffer.data();
  buffer[0] = '\0';
  return message.substr(0, message.find('\n'));
}

}  // namespace

void AvDeleter::operator()(AVFormatContext* context) const {
  if (context->iformat != nullptr) {
    avformat_close_input(&context);
  } else {
    avio_closep(&context->pb);
    avformat_free_context(context);
  }
}

int check(int result, const std::string& action) {
  if (result >= 0) return result;
  std::array<char, AV_ERROR_MAX_STRING_SIZE> cause{};
  av_strerror(result, cause.data(), cause.size());
  const std::string detail = take_libav_message();
  throw LibavError(fmt::format("{}: {}{}", action, cause.data(), detail.empty() ? "" : " (" + detail + ")"), result);
}

AVPixelFormat samples_format(const AVFrame& frame) {
  if (frame.hw_frames_ctx == nullptr) return static_cast<AVPixelFormat>(frame.format);
  return reinterpret_cast<const AVHWFramesContext*>(frame.hw_frames_ctx->data)->sw_format;
}

AvPtr<AVFrame> on_host(const AVFrame& frame) {
  if (frame.hw_frames_ctx == nullptr) return own(av_frame_clone(&frame));
  const std::string action = "cannot fetch a frame from the GPU";
  auto copy = own(av_frame_alloc());
  check(av_hwframe_transfer_data(copy.get(), &frame, 0), action);
  check(av_frame_copy_props(copy.get(), &frame), action);
  check(av_frame_apply_cropping(copy.get(), AV_FRAME_CROP_UNALIGNED), action);
  return copy;
}

void capture_libav_log() { av_log_set_callback(keep_message); }

std::string take_libav_message() { return take_line(last_message); }

Size take_refused_size() {
  Size size;
  char times = 0;
  std::string word;
  std::istringstream(take_line(size_complaint)) >> word >> word >> size.width >> times >> size.height;
  return size;
}

std::string tag(const AVDictionary* tags, const char* key) {
  const AVDictionaryEntry* entry = av_dict_get(tags, key, nullptr, 0);
  return entry != nullptr ? entry->value : "";
}

AvPtr<AVCodecContext> open_track_decoder(const AVStream& stream) {
  const AVCodec* codec = avcodec_find_decoder(stream.codecpar->codec_id);
  if (codec == nullptr) return nullptr;
  auto decoder = own(avcodec_alloc_context3(codec));
  decoder->pkt_timebase = stream.time_base;
  const bool opened = avcodec_parameters_to_context(decoder.get(), stream.codecpar) >= 0 &&
                      avcodec_open2(decoder.get(), codec, nullptr) >= 0;
  return opened ? std::move(decoder) : nullptr;
}

std::span<const uint8_t> side_data(const AVFrame& frame, AVFrameSideDataType type) {
  const AVFrameSideData* found = av_frame_get_side_data(&frame, type);
  if (found == nullptr) return {};
  return {found->data, found->size};
}

void add_side_data(AVFrame& frame, AVFrameSideDataType type, std::span<const uint8_t> data) {
  std::copy(data.begin(), data.end(), allocated(av_frame_new_side_data(&frame, type, data.size()))->data);
}

#if LIBAVUTIL_VERSION_INT >= AV_VERSION_INT(58, 7, 100)
int64_t frame_duration(const AVFrame& frame) { return frame.duration; }
bool is_interlaced(const AVFrame& frame) { return (frame.flags & AV_FRAME_FLAG_INTERLACED) != 0; }
bool is_keyframe(const AVFrame& frame) { return (frame.flags & AV_FRAME_FLAG_KEY) != 0; }

void mark_interlaced(AVFrame& frame, bool top_field_first) {
  frame.flags &= ~AV_FRAME_FLAG_TOP_FIELD_FIRST;
  frame.flags |= AV_FRAME_FLAG_INTERLACED | (top_field_first ? AV_FRAME_FLAG_TOP_FIELD_FIRST : 0);
}
#else
int64_t frame_duration(const AVFrame& frame) { return frame.pkt_duration; }
bool is_interlaced(const AVFrame& frame) { return frame.interlaced_frame != 0; }
bool is_keyframe(const AVFrame& frame) { return frame.key_frame != 0; }

void mark_interlaced(AVFrame& frame, bool top_field_first) {
  frame.interlaced_frame = 1;
  frame.top_field_first = top_field_first;
}
#endif

#if LIBAVCODEC_VERSION_INT >= AV_VERSION_INT(60, 30, 100)
std::span<const uint8_t> side_data(const AVStream& stream, AVPacketSideDataType type) {
  const AVCodecParameters& codec = *stream.codecpar;
  const AVPacketSideData* found = av_packet_side_data_get(codec.coded_side_data, codec.nb_coded_side_data, type);
  if (found == nullptr) return {};
  return {found->data, found->size};
}

void add_side_data(AVStream& stream, AVPacketSideDataType type, std::span<const uint8_t> data) {
  AVCodecParameters& codec = *stream.codecpar;
  const AVPacketSideData* added =
      allocated(av_packet_side_data_new(&codec.coded_side_data, &codec.nb_coded_side_data, type, data.size(), 0));
  std::copy(data.begin(), data.end(), added->data);
}
#else
std::span<const uint8_t> side_data(const AVStream& stream, AVPacketSideDataType type) {
  size_t size = 0;
  const uint8_t* data = av_stream_get_side_data(&stream, type, &size);
  return {data, size};
}

void add_side_data(AVStream& stream, AVPacketSideDataType type, std::span<const uint8_t> data) {
  std::copy(data.begin(), data.end(), allocated(av_stream_new_side_data(&stream, type, data.size())));
}
#endif

}  // namespace warpenc::media
