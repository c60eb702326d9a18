#include "media/write/video_stream.h"

#include <algorithm>

#include "media/base/hdr_metadata.h"
#include "media/write/output_streams.h"

namespace warpenc::media {

AVStream& add_video_stream(AVFormatContext& context, const Container& container, const VideoFormat& format,
                           const warpenc_stream_info& info) {
  AVStream& video = *allocated(avformat_new_stream(&context, nullptr));
  video.time_base = &container == &kAvi ? av_inv_q(format.fps) : format.timebase;  // AVI has only a frame count.
  video.avg_frame_rate = format.fps;
  video.disposition = AV_DISPOSITION_DEFAULT;
  AVCodecParameters& codec = *video.codecpar;
  codec.codec_type = AVMEDIA_TYPE_VIDEO;
  codec.codec_id = info.codec == WARPENC_CODEC_MPEG4 ? AV_CODEC_ID_MPEG4 : AV_CODEC_ID_H264;
  // Few players know libav's own tag.
  if (&container == &kAvi && info.codec == WARPENC_CODEC_MPEG4) codec.codec_tag = MKTAG('X', 'V', 'I', 'D');
  codec.format = info.depth > 8 ? AV_PIX_FMT_YUV420P10LE : AV_PIX_FMT_YUV420P;
  if (info.depth > 8) codec.bits_per_raw_sample = info.depth;
  codec.width = format.width;
  codec.height = format.height;
  codec.profile = info.profile;
  codec.level = info.level;
  codec.video_delay = info.reorder_depth;
  codec.field_order = AV_FIELD_PROGRESSIVE;
  // Matroska reads the one and MP4 the other.
  video.sample_aspect_ratio = codec.sample_aspect_ratio = format.sample_aspect;
  codec.color_primaries = static_cast<AVColorPrimaries>(info.colour.primaries);
  codec.color_trc = static_cast<AVColorTransferCharacteristic>(info.colour.transfer);
  codec.color_space = static_cast<AVColorSpace>(info.colour.matrix);
  codec.color_range = static_cast<AVColorRange>(info.colour.range);
  codec.chroma_location = format.colour.chroma_location;
  // With start codes, like the packets. The muxers convert H.264's.
  set_extradata(codec, {info.headers, info.headers_size});
  for (const SideData& data : format.side_data) {
    if (!describes_hdr(data) || is_hdr(info.colour.transfer)) add_side_data(video, data.type, data.bytes);
  }
  // AVI has it among the file's tags.
  AVDictionary*& tags = &container == &kAvi ? context.metadata : video.metadata;
  if (!format.timecode.empty())
    check(av_dict_set(&tags, "timecode", format.timecode.c_str(), 0), "cannot set the timecode");
  return video;
}

void copy_packet(const warpenc_packet& packet, AVPacket& copy) {
  check(av_new_packet(&copy, static_cast<int>(packet.size)), "cannot copy a packet");
  std::copy_n(packet.data, packet.size, copy.data);
  copy.pts = packet.pts;
  copy.dts = packet.dts;
  copy.duration = packet.duration;
  copy.flags = (packet.keyframe ? AV_PKT_FLAG_KEY : 0) | (packet.disposable ? AV_PKT_FLAG_DISPOSABLE : 0);
}

std::vector<std::string> unplaced_video_data(const Container& container, const VideoFormat& format,
                                             const warpenc_stream_info& info) {
  std::vector<std::string> names;
  if (!format.timecode.empty() && !format.timecodes_in_stream && !container.keeps_timecode())
    names.emplace_back("the timecode");
  if (&container == &kMatroska || &container == &kMp4 || &container == &kFragmentedMp4) return names;
  for (const SideData& data : format.side_data) {
    if (data.type == AV_PKT_DATA_SPHERICAL) names.emplace_back("the 360-degree projection");
    if (data.type == AV_PKT_DATA_STEREO3D && info.codec != WARPENC_CODEC_H264) names.emplace_back("the 3D packing");
  }
  if (info.codec != WARPENC_CODEC_H264 && is_hdr(info.colour.transfer) &&
      std::ranges::any_of(format.side_data, describes_hdr))
    names.emplace_back("HDR's mastering display and light levels");
  return names;
}

}  // namespace warpenc::media
