// An output's context, and streams in it that are modelled on the input's.
#pragma once

#include "media/base/container.h"

namespace warpenc::media {

AvPtr<AVFormatContext> make_output_context(const Container& container);

// Both keep the input's tags and disposition.
AVStream& add_copied_stream(AVFormatContext& context, const AVStream& input);
AVStream& add_encoded_stream(AVFormatContext& context, const AVStream& input, const AVCodecContext& encoder);

// Whether the muxer takes a copy of the stream.
bool muxer_takes(const Container& container, const AVStream& input);

void set_extradata(AVCodecParameters& codec, std::span<const uint8_t> bytes);

}  // namespace warpenc::media
