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

/* From FFmpeg 7.1, side data that holds for a whole stream reaches the encoder's context and every frame, and ffmpeg
 * takes a display matrix off the frames that it has turned. */
#define WARPENC_HAS_GLOBAL_SIDE_DATA (LIBAVCODEC_VERSION_INT >= AV_VERSION_INT(61, 19, 100))

enum { kWarpencPassedOptions = 96, kWarpencSideDataTypes = 64 };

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
  char* color_trc;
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
  int s12m_tc;
  int keep_color;
  int forced_idr;
  /* Options that go to the library under their own names, or have no counterpart. */
  union {
    char* text;
    int number;
  } passed[kWarpencPassedOptions];

  warpenc_settings* settings;
  warpenc_encoder* encoder;
  int is_reopening;
  int64_t frames; /* That have been sent. */
  WarpencRate rate;
  void* cuda_context;
  struct WarpencTag* tags; /* Of the frames that have no packet yet. */
  int64_t last_pts;
  int mended_pts;

  AVRational aspect;
  warpenc_colour stated_colour; /* The context's, before it got the stream's. */
  warpenc_colour first_colour;  /* The first frame's. */
  int profiles_come_with_frames;
  AVBufferRef* latest[kWarpencSideDataTypes];
  uint8_t named[kWarpencSideDataTypes]; /* As left out. */

  /* What the frame that is being sent points to. */
  warpenc_sei* sei;
  int8_t* qp_offsets;
  warpenc_timecode timecode;
} WarpencContext;

extern const AVOption ff_warpenc_options[];

/* Logs the library's last error, and returns FFmpeg's code for the status. */
int ff_warpenc_error(AVCodecContext* avctx, warpenc_status status);

/* Logs what the memory was for, and returns FFmpeg's code. */
int ff_warpenc_out_of_memory(AVCodecContext* avctx, const char* purpose);

/* Turns the context's fields and options into settings. */
int ff_warpenc_fill_settings(AVCodecContext* avctx, warpenc_settings* settings);

/* Hands the encoder any change of rate since the last call. */
int ff_warpenc_follow_rate(AVCodecContext* avctx);

/* Gives `to` all that rides with the frame, in part through the two below. The memory serves until the next call. */
int ff_warpenc_read_side_data(AVCodecContext* avctx, const AVFrame* frame, warpenc_frame* to);
int ff_warpenc_read_colour(AVCodecContext* avctx, const AVFrame* frame, warpenc_frame* to);
int ff_warpenc_write_sei(AVCodecContext* avctx, const AVFrame* frame, warpenc_frame* to);

/* Some side data comes once and holds from then on, so the latest of each type is kept. Null where none has come. */
int ff_warpenc_remember(AVCodecContext* avctx, AVFrameSideData* const* all, int count);
const void* ff_warpenc_latest(const WarpencContext* ctx, enum AVFrameSideDataType type);

/* The context's tags are those of the input until ff_warpenc_adopt_colour gives it the stream's, for the muxer. That
 * also drops the container's side data that the conversion has made untrue. */
warpenc_colour ff_warpenc_stated_colour(const AVCodecContext* avctx);
void ff_warpenc_adopt_colour(AVCodecContext* avctx, const warpenc_colour* coded);
int ff_warpenc_is_hdr(const AVCodecContext* avctx);

#endif /* AVCODEC_LIBWARPENC_H */
