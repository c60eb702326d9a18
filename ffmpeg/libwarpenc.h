/* The state of libavcodec's two warpenc encoders. They call only public functions of FFmpeg, so the same source serves
 * inside a source tree and in a preloaded library. */
#ifndef AVCODEC_LIBWARPENC_H
#define AVCODEC_LIBWARPENC_H

#include <warpenc/warpenc.h>

#include "libavcodec/avcodec.h"
#include "libavcodec/version.h"
#include "libavutil/opt.h"

/* FFmpeg up to 7.1 asks for the declarations of C90. */
#pragma GCC diagnostic ignored "-Wdeclaration-after-statement"

enum { kWarpencPassedOptions = 96 };

/* What the caller may change between frames. */
typedef struct WarpencRate {
  int64_t bit_rate;
  int64_t max_rate;
  int buffer_size;
  float crf;
  int qp;
} WarpencRate;

typedef struct WarpencContext {
  const AVClass* class;

  /* Options that the wrapper weighs itself. Numbers are negative where they are not set. */
  char* preset;
  char* tune;
  char* device;
  char* x264opts;
  AVDictionary* x264_params;
  AVDictionary* warpenc_params;
  float crf;
  float cq;
  float aq_strength;
  int qp;
  int rc;
  int cbr;
  int gpu;
  int zerolatency;
  int spatial_aq;
  int a53cc;
  int udu_sei;
  int forced_idr;
  /* Options that go to the library under their own names, or have no counterpart. */
  union {
    char* text;
    int number;
  } passed[kWarpencPassedOptions];

  warpenc_encoder* encoder;
  WarpencRate rate;
  void* cuda_context;
  struct WarpencTag* tags; /* Of the frames that have no packet yet. */
  warpenc_sei* sei;
  int8_t* qp_offsets;
  int64_t last_pts;
  int mended_pts;
} WarpencContext;

extern const AVOption ff_warpenc_options[];

/* Logs the library's last error, and returns FFmpeg's code for the status. */
int ff_warpenc_error(AVCodecContext* avctx, warpenc_status status);

/* Turns the context's fields and options into settings. */
int ff_warpenc_fill_settings(AVCodecContext* avctx, warpenc_settings* settings);

/* Hands the encoder any change of rate since the last call. */
int ff_warpenc_follow_rate(AVCodecContext* avctx);

/* Points `to` at the frame's captions, user data and regions of interest. The memory serves until the next call. */
int ff_warpenc_read_side_data(AVCodecContext* avctx, const AVFrame* frame, warpenc_frame* to);

#endif /* AVCODEC_LIBWARPENC_H */
