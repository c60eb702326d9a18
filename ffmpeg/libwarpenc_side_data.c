/* What rides with a frame: it goes into the stream, or is named as left out. */
#include <string.h>

#include "libavutil/common.h"
#include "libavutil/mem.h"
#include "libwarpenc.h"

enum { kQpRange = 51 };

int ff_warpenc_remember(AVCodecContext* avctx, AVFrameSideData* const* all, int count) {
  WarpencContext* ctx = avctx->priv_data;
  for (int i = 0; i < count; ++i) {
    if ((size_t)all[i]->type < FF_ARRAY_ELEMS(ctx->latest) &&
        av_buffer_replace(&ctx->latest[all[i]->type], all[i]->buf) < 0)
      return ff_warpenc_out_of_memory(avctx, "side data");
  }
  return 0;
}

const void* ff_warpenc_latest(const WarpencContext* ctx, enum AVFrameSideDataType type) {
  return ctx->latest[type] ? ctx->latest[type]->data : NULL;
}

int ff_warpenc_add_to_container(AVCodecContext* avctx, enum AVPacketSideDataType type, void* data, size_t size) {
  AVPacketSideData* all =
      data ? av_realloc_array(avctx->coded_side_data, avctx->nb_coded_side_data + 1, sizeof *all) : NULL;
  if (!all) {
    av_free(data);
    return ff_warpenc_out_of_memory(avctx, "the stream's side data");
  }
  avctx->coded_side_data = all;
  all[avctx->nb_coded_side_data++] = (AVPacketSideData){.data = data, .size = size, .type = type};
  return 0;
}

void ff_warpenc_drop_from_container(AVCodecContext* avctx, enum AVPacketSideDataType type) {
  for (int i = avctx->nb_coded_side_data; i-- > 0;) {
    if (avctx->coded_side_data[i].type != type) continue;
    av_free(avctx->coded_side_data[i].data);
    avctx->coded_side_data[i] = avctx->coded_side_data[--avctx->nb_coded_side_data];
  }
}

/* Null where it is kept, or was not meant to be. */
static const char* why_left_out(const AVCodecContext* avctx, enum AVFrameSideDataType type) {
  const WarpencContext* ctx = avctx->priv_data;
  const char* no_sei = avctx->codec_id == AV_CODEC_ID_H264 ? NULL : "MPEG-4 has no place for it";
  switch (type) {
    case AV_FRAME_DATA_A53_CC:
      return ctx->a53cc ? no_sei : NULL;
    case AV_FRAME_DATA_SEI_UNREGISTERED:
      return ctx->udu_sei ? no_sei : NULL;
    case AV_FRAME_DATA_AFD:
    case AV_FRAME_DATA_STEREO3D:
      return no_sei;
    case AV_FRAME_DATA_S12M_TIMECODE:
      if (ctx->s12m_tc >= 0) return ctx->s12m_tc ? no_sei : NULL;
      return no_sei ? no_sei : "the headers were fixed before it was seen, which -s12m_tc 1 prevents";
    case AV_FRAME_DATA_DOVI_METADATA:
    case AV_FRAME_DATA_DYNAMIC_HDR_PLUS:
    case AV_FRAME_DATA_DYNAMIC_HDR_VIVID:
      return ff_warpenc_is_hdr(avctx) ? "only HDR's static metadata is written" : NULL;
    case AV_FRAME_DATA_MASTERING_DISPLAY_METADATA:
    case AV_FRAME_DATA_CONTENT_LIGHT_LEVEL:
      return ff_warpenc_hdr_has_changed(avctx, type) ? "it has changed, and the stream keeps the first frame's" : NULL;
    case AV_FRAME_DATA_FILM_GRAIN_PARAMS:
      return "without -export_side_data film_grain, the decoder would put the grain into the pictures";
    default:
      return NULL;
  }
}

static void name_what_is_left_out(AVCodecContext* avctx, const AVFrame* frame) {
  WarpencContext* ctx = avctx->priv_data;
  for (int i = 0; i < frame->nb_side_data; ++i) {
    const enum AVFrameSideDataType type = frame->side_data[i]->type;
    const char* cause = why_left_out(avctx, type);
    if (!cause || ctx->named[type]) continue;
    ctx->named[type] = 1;
    av_log(avctx, AV_LOG_WARNING, "\"%s\" is left out of the video: %s\n", av_frame_side_data_name(type), cause);
  }
}

static int from_decimal_digits(uint32_t digits) { return (int)(10 * (digits >> 4) + (digits & 0xF)); }

/* SMPTE 12M counts pairs of frames above 30 a second, and has a bit for the second of the pair. A frame that is shown
 * for several fields may have more than one code, of which the first is its start. One that is no time is passed over.
 */
static void read_timecode(AVCodecContext* avctx, const AVFrameSideData* data, warpenc_frame* to) {
  WarpencContext* ctx = avctx->priv_data;
  const uint32_t* words = (const uint32_t*)data->data;
  if (data->size < 2 * sizeof *words || words[0] == 0) return;
  const uint32_t code = words[1];
  warpenc_timecode* time = &ctx->timecode;
  *time = (warpenc_timecode){from_decimal_digits(code & 0x3F), from_decimal_digits(code >> 8 & 0x7F),
                             from_decimal_digits(code >> 16 & 0x7F), from_decimal_digits(code >> 24 & 0x3F),
                             (int)(code >> 30 & 1)};
  if (av_q2d(avctx->framerate) > 30) {
    time->frames =
        2 * time->frames + (int)(code >> (av_cmp_q(avctx->framerate, (AVRational){50, 1}) == 0 ? 7 : 23) & 1);
  }
  if (time->hours < 24 && time->minutes < 60 && time->seconds < 60) to->timecode = time;
}

/* As with libx264, the context has the aspect, which ffmpeg keeps at that of the frames unless -aspect is given. */
static void read_aspect(AVCodecContext* avctx, warpenc_frame* to) {
  WarpencContext* ctx = avctx->priv_data;
  const AVRational now = avctx->sample_aspect_ratio;
  if (now.num == ctx->aspect.num && now.den == ctx->aspect.den) return;
  ctx->aspect = now;
  const int is_known = now.num > 0 && now.den > 0;
  to->sar_width = is_known ? now.num : 1;
  to->sar_height = is_known ? now.den : 1;
}

static int refuse_regions(AVCodecContext* avctx, const char* cause) {
  av_log(avctx, AV_LOG_ERROR, "a region of interest has %s\n", cause);
  return AVERROR(EINVAL);
}

static int read_regions(AVCodecContext* avctx, const AVFrameSideData* regions, warpenc_frame* to) {
  WarpencContext* ctx = avctx->priv_data;
  const int columns = (avctx->width + 15) / 16;
  const int rows = (avctx->height + 15) / 16;
  const size_t step =
      regions->size < sizeof(AVRegionOfInterest) ? 0 : ((const AVRegionOfInterest*)regions->data)->self_size;
  if (step < sizeof(AVRegionOfInterest) || regions->size % step != 0) return refuse_regions(avctx, "a wrong self_size");
  av_free(ctx->qp_offsets);
  ctx->qp_offsets = av_calloc(rows, columns);
  if (!ctx->qp_offsets) return ff_warpenc_out_of_memory(avctx, "regions of interest");
  /* The earliest wins an overlap. */
  for (size_t i = regions->size / step; i-- > 0;) {
    const AVRegionOfInterest* region = (const AVRegionOfInterest*)(regions->data + i * step);
    if (region->qoffset.den == 0) return refuse_regions(avctx, "a qoffset with the denominator 0");
    const int offset = (int)lrint(kQpRange * av_clipd(av_q2d(region->qoffset), -1, 1));
    const int left = av_clip(region->left, 0, avctx->width) / 16;
    const int right = (av_clip(region->right, 0, avctx->width) + 15) / 16;
    const int bottom = (av_clip(region->bottom, 0, avctx->height) + 15) / 16;
    for (ptrdiff_t y = av_clip(region->top, 0, avctx->height) / 16; y < bottom && left < right; ++y) {
      memset(ctx->qp_offsets + y * columns + left, offset, right - left);
    }
  }
  to->qp_offsets = ctx->qp_offsets;
  return 0;
}

int ff_warpenc_read_side_data(AVCodecContext* avctx, const AVFrame* frame, warpenc_frame* to) {
  const WarpencContext* ctx = avctx->priv_data;
  const int is_h264 = avctx->codec_id == AV_CODEC_ID_H264;
  const AVFrameSideData* regions = av_frame_get_side_data(frame, AV_FRAME_DATA_REGIONS_OF_INTEREST);
  const AVFrameSideData* timecode = av_frame_get_side_data(frame, AV_FRAME_DATA_S12M_TIMECODE);
  int result = ff_warpenc_remember(avctx, frame->side_data, frame->nb_side_data);
  if (result == 0) result = ff_warpenc_read_colour(avctx, frame, to);
  if (result == 0 && is_h264) result = ff_warpenc_write_sei(avctx, frame, to);
  if (result == 0 && regions) result = read_regions(avctx, regions, to);
  if (result < 0) return result;
  if (timecode && is_h264 && ctx->s12m_tc > 0) read_timecode(avctx, timecode, to);
  read_aspect(avctx, to);
  name_what_is_left_out(avctx, frame);
  return 0;
}
