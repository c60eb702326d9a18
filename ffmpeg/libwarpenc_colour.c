/* FFmpeg's colour tags into the library, which decides what to convert, and the resulting tags back to the muxer. */
#include "libavutil/dovi_meta.h"
#include "libavutil/mastering_display_metadata.h"
#include "libwarpenc.h"

/* FFmpeg numbers its own additions above the eight bits that H.264 has. */
static int code_point(int value) { return value > UINT8_MAX ? AVCOL_PRI_UNSPECIFIED : value; }

/* FFmpeg's scaler takes all grey for full range, whatever its tag. */
static warpenc_range range_of(enum AVPixelFormat format, enum AVColorRange range) {
  return format == AV_PIX_FMT_YUVJ420P || ff_warpenc_is_grey(format) ? WARPENC_RANGE_FULL : (warpenc_range)range;
}

/* Grey needs no matrix, and from BT.709's a reader's scaler would get it back by way of RGB, inexactly. */
static int matrix_of(enum AVPixelFormat format, enum AVColorSpace matrix) {
  return ff_warpenc_is_grey(format) ? AVCOL_SPC_UNSPECIFIED : code_point(matrix);
}

warpenc_colour ff_warpenc_stated_colour(const AVCodecContext* avctx) {
  return (warpenc_colour){code_point(avctx->color_primaries), code_point(avctx->color_trc),
                          matrix_of(avctx->pix_fmt, avctx->colorspace), range_of(avctx->pix_fmt, avctx->color_range),
                          avctx->chroma_sample_location};
}

int ff_warpenc_is_hdr(const AVCodecContext* avctx) {
  return avctx->color_trc == AVCOL_TRC_SMPTE2084 || avctx->color_trc == AVCOL_TRC_ARIB_STD_B67;
}

void ff_warpenc_adopt_colour(AVCodecContext* avctx, const warpenc_stream_info* coded) {
  WarpencContext* ctx = avctx->priv_data;
  const int was_hdr = ff_warpenc_is_hdr(avctx);
  ctx->stated_colour = ff_warpenc_stated_colour(avctx);
  avctx->color_primaries = coded->colour.primaries;
  avctx->color_trc = coded->colour.transfer;
  avctx->colorspace = coded->colour.matrix;
  avctx->color_range = (enum AVColorRange)coded->colour.range;
  avctx->chroma_sample_location = coded->colour.chroma_location;
  avctx->bits_per_raw_sample = coded->depth > 8 ? coded->depth : FFMIN(avctx->bits_per_raw_sample, 8);
  if (!ctx->keep_color && !coded->lossless) ff_warpenc_drop_from_container(avctx, AV_PKT_DATA_ICC_PROFILE);
  if (!was_hdr || ff_warpenc_is_hdr(avctx)) return;
  ff_warpenc_drop_from_container(avctx, AV_PKT_DATA_MASTERING_DISPLAY_METADATA);
  ff_warpenc_drop_from_container(avctx, AV_PKT_DATA_CONTENT_LIGHT_LEVEL);
#if WARPENC_HAS_GLOBAL_SIDE_DATA
  ff_warpenc_drop_from_container(avctx, AV_PKT_DATA_AMBIENT_VIEWING_ENVIRONMENT);
#endif
}

/* The test by which libavcodec tells this profile from the others. */
static int is_dolby_vision_5(const AVFrame* frame) {
  const AVFrameSideData* data = av_frame_get_side_data(frame, AV_FRAME_DATA_DOVI_METADATA);
  const AVDOVIRpuDataHeader* header = data ? av_dovi_get_header((const AVDOVIMetadata*)data->data) : NULL;
  return header && header->vdr_rpu_profile == 0 && header->bl_video_full_range_flag;
}

/* Filters leave stale tags on frames, and users correct them with options. So where the context has a tag, it holds
 * until the frames' own one changes. The library takes 0 for "as the settings say". */
static int news_of(int now, int at_first, int is_stated) { return is_stated && now == at_first ? 0 : now; }

/* Frames that lose their tags have become ordinary video. */
static int or_ordinary(int now, int at_first, int unspecified, int ordinary) {
  return now == unspecified && at_first != unspecified ? ordinary : now;
}

static warpenc_colour read_tags(AVCodecContext* avctx, const AVFrame* frame) {
  WarpencContext* ctx = avctx->priv_data;
  const warpenc_colour* first = &ctx->first_colour;
  const warpenc_colour* stated = &ctx->stated_colour;
  warpenc_colour now = {code_point(frame->color_primaries), code_point(frame->color_trc),
                        matrix_of(frame->format, frame->colorspace), range_of(frame->format, frame->color_range),
                        frame->chroma_location};
  if (ctx->frames == 0) ctx->first_colour = now;
  now.primaries = or_ordinary(now.primaries, first->primaries, AVCOL_PRI_UNSPECIFIED, AVCOL_PRI_BT709);
  now.transfer = or_ordinary(now.transfer, first->transfer, AVCOL_TRC_UNSPECIFIED, AVCOL_TRC_BT709);
  now.range = or_ordinary(now.range, first->range, WARPENC_RANGE_UNSPECIFIED, WARPENC_RANGE_LIMITED);
  if (first->matrix == AVCOL_SPC_BT2020_NCL && now.matrix == AVCOL_SPC_UNSPECIFIED) now.matrix = AVCOL_SPC_BT709;

  /* Players disagree on the matrix of untagged H.264, so the first frame's is as good as any. */
  const int keeps_matrix = stated->matrix != AVCOL_SPC_UNSPECIFIED || avctx->codec_id == AV_CODEC_ID_H264;
  return (warpenc_colour){news_of(now.primaries, first->primaries, stated->primaries != AVCOL_PRI_UNSPECIFIED),
                          news_of(now.transfer, first->transfer, stated->transfer != AVCOL_TRC_UNSPECIFIED),
                          news_of(now.matrix, first->matrix, keeps_matrix),
                          news_of(now.range, first->range, stated->range != WARPENC_RANGE_UNSPECIFIED),
                          now.chroma_location};
}

static void read_profile(WarpencContext* ctx, const AVFrame* frame, warpenc_frame* to) {
  const AVFrameSideData* own = av_frame_get_side_data(frame, AV_FRAME_DATA_ICC_PROFILE);
  /* An old ffmpeg gives a container's profile to the first frame alone. A second shows that each picture has its own.
   */
  ctx->profiles_come_with_frames |= WARPENC_HAS_GLOBAL_SIDE_DATA || (own && ctx->frames > 0);
  const AVBufferRef* profile = own || !ctx->profiles_come_with_frames ? ctx->latest[AV_FRAME_DATA_ICC_PROFILE] : NULL;
  if (!profile) return;
  to->icc_profile = profile->data;
  to->icc_profile_size = profile->size;
}

int ff_warpenc_read_colour(AVCodecContext* avctx, const AVFrame* frame, warpenc_frame* to) {
  WarpencContext* ctx = avctx->priv_data;
  if (is_dolby_vision_5(frame)) {
    av_log(avctx, AV_LOG_ERROR,
           "the video is Dolby Vision profile 5, whose colours are wrong until its metadata is applied: convert it "
           "with the libplacebo filter\n");
    return AVERROR(EINVAL);
  }
  const AVContentLightMetadata* light = ff_warpenc_latest(ctx, AV_FRAME_DATA_CONTENT_LIGHT_LEVEL);
  to->colour = read_tags(avctx, frame);
  to->peak_nits = light ? (int)FFMIN(light->MaxCLL, UINT16_MAX) : 0;
  read_profile(ctx, frame, to);
  return 0;
}
