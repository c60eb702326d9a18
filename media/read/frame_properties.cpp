#include "media/read/frame_properties.h"

#include <fmt/core.h>

#include <stdexcept>

extern "C" {
#include <libavutil/dovi_meta.h>
}

namespace warpenc::media {
namespace {

// Codecs that code each frame alone mostly know nothing of fields.
void take_field_order(AVFrame& frame, const AVCodecParameters& codec) {
  const AVCodecDescriptor* kind = avcodec_descriptor_get(codec.codec_id);
  if (is_interlaced(frame) || codec.field_order <= AV_FIELD_PROGRESSIVE) return;
  if (kind == nullptr || (kind->props & AV_CODEC_PROP_INTRA_ONLY) == 0) return;
  mark_interlaced(frame, codec.field_order == AV_FIELD_TT || codec.field_order == AV_FIELD_TB);
}

void correct_transfer(AVFrame& frame, AVCodecID codec) {
  // What DPX calls linear is what its writers, FFmpeg among them, put on ordinary video.
  if (codec == AV_CODEC_ID_DPX && frame.color_trc == AVCOL_TRC_LINEAR) frame.color_trc = AVCOL_TRC_UNSPECIFIED;
  if (frame.color_trc != AVCOL_TRC_UNSPECIFIED) return;
  const bool is_float = (av_pix_fmt_desc_get(samples_format(frame))->flags & AV_PIX_FMT_FLAG_FLOAT) != 0;
  const bool is_rendered = is_float && av_match_name(avcodec_get_name(codec), "exr,pfm,phm,hdr,tiff") != 0;
  if (is_rendered || tag(frame.metadata, "gamma") == "100000/100000") frame.color_trc = AVCOL_TRC_LINEAR;
}

}  // namespace

void FrameProperties::complete(AVFrame& frame, const AVStream& stream) {
  const AVCodecParameters& codec = *stream.codecpar;
  take_field_order(frame, codec);
  correct_transfer(frame, codec.codec_id);
  if (codec.codec_id == AV_CODEC_ID_H264) carry_orientation(frame);
  for (const auto& [of_stream, of_frame] :
       {std::pair(AV_PKT_DATA_ICC_PROFILE, AV_FRAME_DATA_ICC_PROFILE),
        {AV_PKT_DATA_MASTERING_DISPLAY_METADATA, AV_FRAME_DATA_MASTERING_DISPLAY_METADATA},
        {AV_PKT_DATA_CONTENT_LIGHT_LEVEL, AV_FRAME_DATA_CONTENT_LIGHT_LEVEL},
        {AV_PKT_DATA_STEREO3D, AV_FRAME_DATA_STEREO3D}}) {
    const auto data = side_data(stream, of_stream);
    if (!data.empty() && side_data(frame, of_frame).empty()) add_side_data(frame, of_frame, data);
  }
}

// H.264's display orientation message holds until the next keyframe, but libavcodec puts it on one frame.
void FrameProperties::carry_orientation(AVFrame& frame) {
  const auto own_matrix = side_data(frame, AV_FRAME_DATA_DISPLAYMATRIX);
  if (!own_matrix.empty() || is_keyframe(frame)) {
    display_matrix_.assign(own_matrix.begin(), own_matrix.end());
  } else if (!display_matrix_.empty()) {
    add_side_data(frame, AV_FRAME_DATA_DISPLAYMATRIX, display_matrix_);
  }
}

void refuse_dolby_colours(const AVFrame& frame, const AVStream& stream, const std::string& name) {
  constexpr int kHevcProfile = 5;
  constexpr int kFirstProfileWithVariants = 10;  // From here on, variant 0 is what profile 5 is for HEVC.
  int profile = 0;
  if (const auto stated = side_data(stream, AV_PKT_DATA_DOVI_CONF); !stated.empty()) {
    const auto& record = *reinterpret_cast<const AVDOVIDecoderConfigurationRecord*>(stated.data());
    const bool stands_alone =
        record.dv_profile >= kFirstProfileWithVariants && record.dv_bl_signal_compatibility_id == 0;
    if (record.dv_profile == kHevcProfile || stands_alone) profile = record.dv_profile;
  } else if (const auto in_band = side_data(frame, AV_FRAME_DATA_DOVI_METADATA); !in_band.empty()) {
    const AVDOVIRpuDataHeader& header = *av_dovi_get_header(reinterpret_cast<const AVDOVIMetadata*>(in_band.data()));
    if (header.vdr_rpu_profile == 0 && header.bl_video_full_range_flag != 0) profile = kHevcProfile;
  }
  if (profile == 0) return;
  throw std::runtime_error(fmt::format(
      "{} is Dolby Vision profile {}, whose colours cannot be converted: use a version with an HDR10, HLG or SDR base",
      name, profile));
}

}  // namespace warpenc::media
