#include "media/write/output_streams.h"

#include <fmt/core.h>

#include <algorithm>

#include "media/write/tags.h"

namespace warpenc::media {
namespace {

AVStream& add_stream_like(AVFormatContext& context, const AVStream& input) {
  AVStream& stream = *allocated(avformat_new_stream(&context, nullptr));
  copy_track_tags(input, stream);
  stream.time_base = input.time_base;
  stream.disposition = input.disposition;
  return stream;
}

}  // namespace

AvPtr<AVFormatContext> make_output_context(const Container& container) {
  AVFormatContext* context = nullptr;
  check(avformat_alloc_output_context2(&context, nullptr, container.libav_name, nullptr),
        fmt::format("this build of libavformat cannot write {}", container.title));
  context->flags |= AVFMT_FLAG_BITEXACT;                        // Else Matroska's identifiers are random.
  context->strict_std_compliance = FF_COMPLIANCE_EXPERIMENTAL;  // FLAC in MP4, before FFmpeg 6.
  return own(context);
}

AVStream& add_copied_stream(AVFormatContext& context, const AVStream& input) {
  AVStream& stream = add_stream_like(context, input);
  check(avcodec_parameters_copy(stream.codecpar, input.codecpar), "cannot copy a track");
  if (stream.codecpar->codec_type != AVMEDIA_TYPE_DATA) stream.codecpar->codec_tag = 0;
  return stream;
}

AVStream& add_encoded_stream(AVFormatContext& context, const AVStream& input, const AVCodecContext& encoder) {
  AVStream& stream = add_stream_like(context, input);
  check(avcodec_parameters_from_context(stream.codecpar, &encoder), "cannot convert a track");
  stream.time_base = encoder.time_base;
  return stream;
}

// avformat_query_codec passes some tracks that the muxer then refuses, so a header is written to memory as a trial.
bool muxer_takes(const Container& container, const AVStream& input) {
  const auto trial = make_output_context(container);
  add_copied_stream(*trial, input);
  check(avio_open_dyn_buf(&trial->pb), "cannot copy a track");
  const bool taken = avformat_write_header(trial.get(), nullptr) >= 0;
  uint8_t* written = nullptr;
  avio_close_dyn_buf(trial->pb, &written);
  av_free(written);
  trial->pb = nullptr;
  take_libav_message();  // It must not be taken for the cause of a later failure.
  return taken;
}

void set_extradata(AVCodecParameters& codec, std::span<const uint8_t> bytes) {
  codec.extradata = static_cast<uint8_t*>(allocated(av_mallocz(bytes.size() + AV_INPUT_BUFFER_PADDING_SIZE)));
  codec.extradata_size = static_cast<int>(bytes.size());
  std::ranges::copy(bytes, codec.extradata);
}

}  // namespace warpenc::media
