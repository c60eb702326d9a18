/* A frame's side data, as SEI messages and QP offsets. */
#include <string.h>

#include "libavutil/common.h"
#include "libavutil/mem.h"
#include "libwarpenc.h"

enum { kRegisteredSei = 4, kUnregisteredSei = 5, kCaptionBytes = 3, kMostCaptions = 31, kQpRange = 51 };

/* ATSC A/53 part 4, 6.2.3, behind the T.35 codes of the USA and of ATSC. */
static const uint8_t kCaptionPrefix[] = {0xB5, 0x00, 0x31, 'G', 'A', '9', '4', 0x03};

static size_t write_captions(const AVFrameSideData* captions, uint8_t* payload) {
  const size_t count = FFMIN(captions->size / kCaptionBytes, kMostCaptions);
  uint8_t* next = payload + sizeof kCaptionPrefix;
  memcpy(payload, kCaptionPrefix, sizeof kCaptionPrefix);
  *next++ = 0x40 | count; /* process_cc_data_flag */
  *next++ = 0xFF;
  memcpy(next, captions->data, kCaptionBytes * count);
  next += kCaptionBytes * count;
  *next++ = 0xFF;
  return next - payload;
}

static int read_sei(WarpencContext* ctx, const AVFrame* frame, warpenc_frame* to) {
  const size_t caption_room = sizeof kCaptionPrefix + 3 + (size_t)kCaptionBytes * kMostCaptions;
  av_freep((void*)&ctx->sei);
  if (frame->nb_side_data == 0) return 0;
  ctx->sei = av_malloc_array(frame->nb_side_data, sizeof(warpenc_sei) + caption_room);
  if (!ctx->sei) return AVERROR(ENOMEM);
  to->sei = ctx->sei;
  for (int i = 0; i < frame->nb_side_data; ++i) {
    const AVFrameSideData* data = frame->side_data[i];
    if (data->type == AV_FRAME_DATA_A53_CC && ctx->a53cc) {
      uint8_t* payload = (uint8_t*)(ctx->sei + frame->nb_side_data) + i * caption_room;
      ctx->sei[to->sei_count++] = (warpenc_sei){kRegisteredSei, payload, write_captions(data, payload)};
    } else if (data->type == AV_FRAME_DATA_SEI_UNREGISTERED && ctx->udu_sei) {
      ctx->sei[to->sei_count++] = (warpenc_sei){kUnregisteredSei, data->data, data->size};
    }
  }
  return 0;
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
  if (!ctx->qp_offsets) return AVERROR(ENOMEM);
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
  const AVFrameSideData* regions = av_frame_get_side_data(frame, AV_FRAME_DATA_REGIONS_OF_INTEREST);
  const int result = avctx->codec_id == AV_CODEC_ID_H264 ? read_sei(avctx->priv_data, frame, to) : 0;
  return result < 0 || !regions ? result : read_regions(avctx, regions, to);
}
