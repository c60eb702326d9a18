/* The stream's depth, and what a lossless stream needs of its frames. ffmpeg converts frames to one of our formats
 * before we see them, so neither their first format nor a -pix_fmt can be known here. */
#include <string.h>

#include "libavutil/hwcontext.h"
#include "libavutil/intreadwrite.h"
#include "libavutil/mem.h"
#include "libavutil/pixdesc.h"
#include "libwarpenc.h"

enum { kDeepest = 10 };

static const AVPixFmtDescriptor* samples_of(const AVCodecContext* avctx) {
  const int on_gpu = avctx->pix_fmt == AV_PIX_FMT_CUDA;
  return av_pix_fmt_desc_get(on_gpu ? ((const AVHWFramesContext*)avctx->hw_frames_ctx->data)->sw_format
                                    : avctx->pix_fmt);
}

/* Settings that will not do are left for the open to refuse. */
static int comes_to(const warpenc_settings* settings, const char* key, const char* wanted) {
  const char* value = NULL;
  return warpenc_settings_get(settings, key, &value) == WARPENC_OK && strcmp(value, wanted) == 0;
}

static int check_lossless(AVCodecContext* avctx, const AVPixFmtDescriptor* samples) {
  if (samples->comp[0].depth > kDeepest) {
    av_log(avctx, AV_LOG_ERROR, "frames of %s cannot be coded without loss, since the stream has at most 10 bits\n",
           samples->name);
    return AVERROR(EINVAL);
  }
  if (avctx->pix_fmt == AV_PIX_FMT_CUDA) return 0;
  av_log(avctx, AV_LOG_WARNING,
         "lossless keeps the frames as they arrive, in %s. Any RGB, alpha, 4:2:2, 4:4:4 or depth above 10 bits was "
         "lost before that: with -pix_fmt + ffmpeg refuses to convert\n",
         samples->name);
  return 0;
}

int ff_warpenc_settle_depth(AVCodecContext* avctx, warpenc_settings* settings) {
  const WarpencContext* ctx = avctx->priv_data;
  const AVPixFmtDescriptor* samples = samples_of(avctx);
  const int is_lossless = comes_to(settings, "profile", "high444");
  const int result = is_lossless ? check_lossless(avctx, samples) : 0;
  if (result < 0 || ctx->chosen.depth || samples->comp[0].depth == 8) return result;
  if (is_lossless || ctx->chosen.deep_profile) {
    return ff_warpenc_error(avctx, warpenc_settings_set(settings, "output-depth", "10"));
  }
  av_log(avctx, AV_LOG_WARNING, "the frames are %s, and the stream has 8 bits: %s\n", samples->name,
         avctx->codec_id == AV_CODEC_ID_H264 ? "give -output-depth 10 to keep 10, or 8 to silence this"
                                             : "MPEG-4 has no more, and -output-depth 8 silences this");
  return 0;
}

int ff_warpenc_add_chroma(AVCodecContext* avctx, const AVFrame* frame, warpenc_frame* to) {
  WarpencContext* ctx = avctx->priv_data;
  if (!ff_warpenc_is_grey(avctx->pix_fmt)) return 0;
  const int is_deep = avctx->pix_fmt == AV_PIX_FMT_GRAY10LE;
  const size_t pitch = (size_t)(avctx->width / 2) << is_deep;
  const size_t size = pitch * (avctx->height / 2);
  if (frame->width != avctx->width || frame->height != avctx->height) {
    av_log(avctx, AV_LOG_ERROR, "a grey frame is %dx%d, and the stream %dx%d\n", frame->width, frame->height,
           avctx->width, avctx->height);
    return AVERROR(EINVAL);
  }
  if (!ctx->no_colour) {
    ctx->no_colour = av_malloc(size);
    if (!ctx->no_colour) return ff_warpenc_out_of_memory(avctx, "the chroma of grey frames");
    memset(ctx->no_colour, 128, size);
    for (size_t at = 0; is_deep && at < size; at += 2) AV_WL16(ctx->no_colour + at, 512);
  }
  to->planes[1] = to->planes[2] = ctx->no_colour;
  to->pitches[1] = to->pitches[2] = (ptrdiff_t)pitch;
  return 0;
}
