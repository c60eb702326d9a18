#include "media/read/soft_flush.h"

namespace warpenc::media {

std::optional<SoftFlush> SoftFlush::of(const AVCodecParameters& codec) {
  if (codec.codec_id != AV_CODEC_ID_H264 || codec.extradata_size < 7 || codec.extradata[0] != 1) return std::nullopt;
  return SoftFlush((codec.extradata[4] & 3) + 1);
}

void SoftFlush::note(const AVPacket& packet) {
  if ((packet.flags & AV_PKT_FLAG_DISCARD) == 0) ++held_frames_;
  if (!starts_afresh(packet)) return;
  idr_ = own(av_packet_clone(&packet));
  av_packet_free_side_data(idr_.get());
  idr_->flags |= AV_PKT_FLAG_DISCARD;
  idr_->pts = idr_->dts = AV_NOPTS_VALUE;
}

bool SoftFlush::push_out(AVCodecContext& decoder) {
  if (has_worked() || !idr_ || pushes_ > decoder.has_b_frames) return false;
  ++pushes_;
  return avcodec_send_packet(&decoder, idr_.get()) >= 0;
}

bool SoftFlush::starts_afresh(const AVPacket& packet) const {
  constexpr int kIdrSlice = 5;  // Other slices have lower numbers.
  for (int64_t at = 0; at + length_bytes_ < packet.size;) {
    int64_t length = 0;
    for (int i = 0; i < length_bytes_; ++i) length = length << 8 | packet.data[at++];
    if (const int type = packet.data[at] & 31; type <= kIdrSlice) return type == kIdrSlice;
    at += length;
  }
  return false;
}

}  // namespace warpenc::media
