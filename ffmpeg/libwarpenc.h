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

enum { kWarpencPassedOptions = 96, kWarpencSideDataTypes = 64, kWarpencHdrText = 128 };

/* What the user has set, by any option or list of keys. */
typedef struct WarpencChoices {
  int depth;
  int deep_profile; /* One that allows 10 bits. */
  int mastering_display;
  int light_levels;
} WarpencChoices;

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
  int high_bit_depth;
  /* Options that go to the library under their own names, or have no counterpart. */
  union {
    char* text;
    int number;
  } passed[kWarpencPassedOptions];

  warpenc_settings* settings;
  WarpencChoices chosen;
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
  char mastering_display[kWarpencHdrText]; /* The first frame's, as the setting's text, as is the next. */
  char light_levels[kWarpencHdrText];
  uint8_t* no_colour; /* The chroma of grey frames. */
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

/* Once all else is set: chooses the depth where the user has not, and says what the frames will lose. */
int ff_warpenc_settle_depth(AVCodecContext* avctx, warpenc_settings* settings);

/* Gives a grey frame its planes of chroma, and leaves others alone. */
int ff_warpenc_add_chroma(AVCodecContext* avctx, const AVFrame* frame, warpenc_frame* to);

static inline int ff_warpenc_is_grey(int format) { return format == AV_PIX_FMT_GRAY8 || format == AV_PIX_FMT_GRAY10LE; }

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
void ff_warpenc_adopt_colour(AVCodecContext* avctx, const warpenc_stream_info* coded);
int ff_warpenc_is_hdr(const AVCodecContext* avctx);

/* Sets the mastering display and the light levels that have been remembered, where the stream is HDR and the user has
 * not. Returns 1 if that changes the settings. */
int ff_warpenc_describe_hdr(AVCodecContext* avctx);
/* Whether the latest of this type is one of those two, and is no longer what was set. */
int ff_warpenc_hdr_has_changed(const AVCodecContext* avctx, enum AVFrameSideDataType type);
/* Gives the muxer those that the user has set. */
int ff_warpenc_share_chosen_hdr(AVCodecContext* avctx);

/* The context's side data for the muxer. It takes `data`, which is from av_malloc, even on failure. */
int ff_warpenc_add_to_container(AVCodecContext* avctx, enum AVPacketSideDataType type, void* data, size_t size);
void ff_warpenc_drop_from_container(AVCodecContext* avctx, enum AVPacketSideDataType type);

#endif /* AVCODEC_LIBWARPENC_H */
