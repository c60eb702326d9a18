/* h264_warpenc and mpeg4_warpenc: libavcodec's frames into warpenc, and its packets out. For FFmpeg 5.1 to 9.0. */
#include "libwarpenc.h"

#include <string.h>

/* Both handles are only passed on, so no CUDA header is needed. */
#define CUDA_VERSION 0
typedef struct CUctx_st* CUcontext;
typedef struct CUstream_st* CUstream;

#include "libavcodec/codec_internal.h"
#include "libavcodec/hwconfig.h"
#include "libavutil/hwcontext.h"
#include "libavutil/hwcontext_cuda.h"
#include "libavutil/intreadwrite.h"
#include "libavutil/mem.h"
#include "libavutil/pixdesc.h"

/* What goes from a frame to its packet. */
typedef struct WarpencTag {
  struct WarpencTag* next;
  int64_t duration;
  int64_t reordered_opaque;
  void* opaque;
  AVBufferRef* opaque_ref;
} WarpencTag;

int ff_warpenc_error(AVCodecContext* avctx, warpenc_status status) {
  if (status >= 0) return 0;
  av_log(avctx, AV_LOG_ERROR, "%s\n", warpenc_last_error());
  if (status == WARPENC_ERROR_MEMORY) return AVERROR(ENOMEM);
  return status == WARPENC_ERROR_DEVICE || status == WARPENC_ERROR_INTERNAL ? AVERROR_EXTERNAL : AVERROR(EINVAL);
}

int ff_warpenc_out_of_memory(AVCodecContext* avctx, const char* purpose) {
  av_log(avctx, AV_LOG_ERROR, "there is no memory left for %s\n", purpose);
  return AVERROR(ENOMEM);
}

static void log_line(void* user, warpenc_log_level level, const char* message) {
  AVCodecContext* avctx = user;
  const WarpencContext* ctx = avctx->priv_data;
  if (!ctx->is_reopening) av_log(avctx, level == WARPENC_LOG_WARNING ? AV_LOG_WARNING : AV_LOG_INFO, "%s\n", message);
}

/* Negative for one that the library does not take. */
static int format_of(enum AVPixelFormat format) {
  switch (format) {
    case AV_PIX_FMT_YUV420P:
    case AV_PIX_FMT_YUVJ420P:
    case AV_PIX_FMT_GRAY8:
      return WARPENC_FORMAT_I420;
    case AV_PIX_FMT_NV12:
      return WARPENC_FORMAT_NV12;
    case AV_PIX_FMT_YUV420P10LE:
    case AV_PIX_FMT_GRAY10LE:
      return WARPENC_FORMAT_I010;
    case AV_PIX_FMT_P010LE:
    case AV_PIX_FMT_P016LE: /* NVDEC's 12 bits. */
#if WARPENC_HAS_GLOBAL_SIDE_DATA
    case AV_PIX_FMT_P012LE:
#endif
      return WARPENC_FORMAT_P010;
    default:
      return -1;
  }
}

static const AVHWFramesContext* frames_context(const AVBufferRef* frames) {
  return (const AVHWFramesContext*)frames->data;
}

static int check_gpu_format(AVCodecContext* avctx, const AVBufferRef* frames) {
  const enum AVPixelFormat format = frames ? frames_context(frames)->sw_format : AV_PIX_FMT_NONE;
  if (format_of(format) >= 0 && !ff_warpenc_is_grey(format)) return 0;
  av_log(avctx, AV_LOG_ERROR, "CUDA frames hold %s: convert them with scale_cuda=format=nv12\n",
         frames ? av_get_pix_fmt_name(format) : "no known format");
  return AVERROR(EINVAL);
}

/* The encoder works in the context of its frames, or else in that of the device that it was given. */
static int find_cuda_context(AVCodecContext* avctx, warpenc_settings* settings) {
  WarpencContext* ctx = avctx->priv_data;
  const AVHWDeviceContext* device = NULL;
  if (avctx->pix_fmt == AV_PIX_FMT_CUDA) {
    const int result = check_gpu_format(avctx, avctx->hw_frames_ctx);
    if (result < 0) return result;
    device = frames_context(avctx->hw_frames_ctx)->device_ctx;
  } else if (avctx->hw_device_ctx && ctx->gpu < 0 && !ctx->device) {
    device = (const AVHWDeviceContext*)avctx->hw_device_ctx->data;
  }
  if (!device || device->type != AV_HWDEVICE_TYPE_CUDA) return 0;
  ctx->cuda_context = ((const AVCUDADeviceContext*)device->hwctx)->cuda_ctx;
  warpenc_settings_set_cuda_context(settings, ctx->cuda_context);
  return ff_warpenc_error(avctx, warpenc_settings_set(settings, "device", "cuda"));
}

static int open_encoder(AVCodecContext* avctx) {
  WarpencContext* ctx = avctx->priv_data;
  warpenc_settings* settings = ctx->settings = warpenc_settings_create();
  if (!settings) return ff_warpenc_out_of_memory(avctx, "the settings");
  warpenc_settings_set_log(settings, log_line, avctx);
  const char* first_pass = avctx->stats_in ? avctx->stats_in : "";
  int result = ff_warpenc_error(avctx, warpenc_settings_set_pass_text(settings, first_pass));
  if (result == 0) result = find_cuda_context(avctx, settings);
  if (result == 0) result = ff_warpenc_fill_settings(avctx, settings);
  if (result == 0) result = ff_warpenc_settle_depth(avctx, settings);
  return result < 0 ? result : ff_warpenc_error(avctx, warpenc_open(NULL, settings, &ctx->encoder));
}

/* The SPS must announce timecodes. Where no container has taken it yet, the first frame can still decide. */
static int brings_timecodes(const AVCodecContext* avctx, const AVFrame* first) {
  const WarpencContext* ctx = avctx->priv_data;
  return ctx->s12m_tc < 0 && avctx->codec_id == AV_CODEC_ID_H264 && !(avctx->flags & AV_CODEC_FLAG_GLOBAL_HEADER) &&
         av_frame_get_side_data(first, AV_FRAME_DATA_S12M_TIMECODE);
}

/* Some settings show only in the first frame's side data. */
static int reopen_if_needed(AVCodecContext* avctx, const AVFrame* first) {
  WarpencContext* ctx = avctx->priv_data;
  int result = ff_warpenc_remember(avctx, first->side_data, first->nb_side_data);
  if (result == 0) result = ff_warpenc_describe_hdr(avctx);
  const int has_timecodes = brings_timecodes(avctx, first);
  if (result < 0 || (result == 0 && !has_timecodes)) return result;
  if (has_timecodes) ctx->s12m_tc = 1;
  warpenc_close(ctx->encoder);
  ctx->encoder = NULL;
  ctx->is_reopening = 1; /* Its warnings have been given. */
  warpenc_status status = has_timecodes ? warpenc_settings_set(ctx->settings, "timecodes", "on") : WARPENC_OK;
  if (status == WARPENC_OK) status = warpenc_open(NULL, ctx->settings, &ctx->encoder);
  ctx->is_reopening = 0;
  return ff_warpenc_error(avctx, status);
}

/* Muxers read the rates from here. */
static int describe_buffer(AVCodecContext* avctx, const warpenc_stream_info* info) {
  size_t size = 0;
  AVCPBProperties* buffer = av_cpb_properties_alloc(&size);
  if (buffer) {
    buffer->avg_bitrate = info->bitrate;
    buffer->max_bitrate = info->max_bitrate;
    buffer->buffer_size = info->buffer_size;
  }
  return ff_warpenc_add_to_container(avctx, AV_PKT_DATA_CPB_PROPERTIES, buffer, size);
}

static av_cold int init(AVCodecContext* avctx) {
  WarpencContext* ctx = avctx->priv_data;
  warpenc_stream_info info = {.struct_size = sizeof info};
  int result = open_encoder(avctx);
#if WARPENC_HAS_GLOBAL_SIDE_DATA
  if (result == 0) result = ff_warpenc_remember(avctx, avctx->decoded_side_data, avctx->nb_decoded_side_data);
#endif
  if (result == 0) result = ff_warpenc_error(avctx, warpenc_get_stream_info(ctx->encoder, &info));
  if (result < 0) return result;
  av_log(avctx, AV_LOG_INFO, "warpenc %s on %s\n", warpenc_version(), info.device_name);

  ctx->last_pts = AV_NOPTS_VALUE;
  ctx->aspect = avctx->sample_aspect_ratio;
  ff_warpenc_adopt_colour(avctx, &info);
  avctx->has_b_frames = info.reorder_depth;
  avctx->max_b_frames = FFMAX(avctx->max_b_frames, 0);
  avctx->profile = info.profile;
  avctx->level = info.level;
  if (avctx->flags & AV_CODEC_FLAG_GLOBAL_HEADER) {
    avctx->extradata = av_mallocz(info.headers_size + AV_INPUT_BUFFER_PADDING_SIZE);
    if (!avctx->extradata) return ff_warpenc_out_of_memory(avctx, "the headers");
    memcpy(avctx->extradata, info.headers, info.headers_size);
    avctx->extradata_size = (int)info.headers_size;
  }
  result = ff_warpenc_share_chosen_hdr(avctx);
  return result < 0 ? result : describe_buffer(avctx, &info);
}

static void drop_tag(WarpencContext* ctx, WarpencTag* tag) {
  WarpencTag** link = &ctx->tags;
  while (*link != tag) link = &(*link)->next;
  *link = tag->next;
  av_buffer_unref(&tag->opaque_ref);
  av_free(tag);
}

static av_cold int close_encoder(AVCodecContext* avctx) {
  WarpencContext* ctx = avctx->priv_data;
  warpenc_close(ctx->encoder);
  ctx->encoder = NULL;
  warpenc_settings_destroy(ctx->settings);
  ctx->settings = NULL;
  for (size_t type = 0; type < FF_ARRAY_ELEMS(ctx->latest); ++type) av_buffer_unref(&ctx->latest[type]);
  while (ctx->tags) drop_tag(ctx, ctx->tags);
  av_freep((void*)&ctx->no_colour);
  av_freep((void*)&ctx->sei);
  av_freep((void*)&ctx->qp_offsets);
  av_freep((void*)&avctx->stats_out);
  return 0;
}

static int add_tag(AVCodecContext* avctx, const AVFrame* frame) {
  WarpencContext* ctx = avctx->priv_data;
  WarpencTag* tag = av_mallocz(sizeof *tag);
  if (!tag) return ff_warpenc_out_of_memory(avctx, "a frame's timing");
  tag->next = ctx->tags;
  ctx->tags = tag;
#ifdef AV_CODEC_FLAG_COPY_OPAQUE
  tag->duration = FFMAX(frame->duration, 0);
  if (!(avctx->flags & AV_CODEC_FLAG_COPY_OPAQUE)) return 0;
  tag->opaque = frame->opaque;
  const int result = av_buffer_replace(&tag->opaque_ref, frame->opaque_ref);
  return result < 0 ? ff_warpenc_out_of_memory(avctx, "a frame's opaque_ref") : 0;
#else
  tag->reordered_opaque = frame->reordered_opaque;
  return 0;
#endif
}

/* libx264 takes any timestamps, and the library only those that rise. */
static int64_t rising_pts(AVCodecContext* avctx, int64_t pts) {
  WarpencContext* ctx = avctx->priv_data;
  if (pts > ctx->last_pts) return ctx->last_pts = pts;
  if (!ctx->mended_pts++) av_log(avctx, AV_LOG_WARNING, "timestamps are missing or do not rise, and are moved on\n");
  return ctx->last_pts = ctx->last_pts == AV_NOPTS_VALUE ? 0 : ctx->last_pts + 1;
}

/* The library makes the frames' stream wait for its read, so the frame may be released at once. */
static int place_on_gpu(AVCodecContext* avctx, const AVFrame* frame, warpenc_frame* to) {
  const WarpencContext* ctx = avctx->priv_data;
  const int result = check_gpu_format(avctx, frame->hw_frames_ctx);
  if (result < 0) return result;
  const AVHWFramesContext* frames = frames_context(frame->hw_frames_ctx);
  const AVCUDADeviceContext* device = frames->device_ctx->hwctx;
  if (device->cuda_ctx != ctx->cuda_context) {
    av_log(avctx, AV_LOG_ERROR, "the frames moved to another CUDA context: use hwupload with -filter_hw_device\n");
    return AVERROR(EINVAL);
  }
  to->format = format_of(frames->sw_format);
  to->memory = WARPENC_MEMORY_CUDA;
  to->cuda_stream = device->stream;
  return 0;
}

static int send_frame(AVCodecContext* avctx, const AVFrame* frame) {
  WarpencContext* ctx = avctx->priv_data;
  warpenc_frame to = {.struct_size = sizeof to,
                      .format = format_of(frame->format),
                      .width = frame->width,
                      .height = frame->height,
                      .planes = {frame->data[0], frame->data[1], frame->data[2]},
                      .pitches = {frame->linesize[0], frame->linesize[1], frame->linesize[2]},
                      .pts = rising_pts(avctx, frame->pts),
                      .force_keyframe = frame->pict_type == AV_PICTURE_TYPE_I};
  int result = ctx->frames == 0 ? reopen_if_needed(avctx, frame) : 0;
  if (result == 0) result = ff_warpenc_follow_rate(avctx);
  if (result == 0 && frame->format == AV_PIX_FMT_CUDA) result = place_on_gpu(avctx, frame, &to);
  if (result == 0) result = ff_warpenc_add_chroma(avctx, frame, &to);
  if (result == 0) result = ff_warpenc_read_side_data(avctx, frame, &to);
  if (result == 0) result = add_tag(avctx, frame);
  if (result < 0) return result;
  ++ctx->frames;
  to.tag = ctx->tags;
  to.duration = ctx->tags->duration;
  return ff_warpenc_error(avctx, warpenc_send_frame(ctx->encoder, &to));
}

static int add_statistics(AVCodecContext* avctx, const warpenc_packet* from, AVPacket* packet) {
  const size_t planes = avctx->flags & AV_CODEC_FLAG_PSNR ? 3 : 0;
  uint8_t* data = av_packet_new_side_data(packet, AV_PKT_DATA_QUALITY_STATS, 8 + 8 * planes);
  if (!data) return ff_warpenc_out_of_memory(avctx, "a packet's statistics");
  AV_WL32(data, lrint(from->qp * FF_QP2LAMBDA));
  data[4] = AV_PICTURE_TYPE_I + from->type;
  data[5] = planes;
  for (size_t plane = 0; plane < planes; ++plane) {
    AV_WL64(data + 8 + 8 * plane, from->squared_error[plane]);
    avctx->error[plane] += from->squared_error[plane];
  }
  return 0;
}

static int fill_packet(AVCodecContext* avctx, const warpenc_packet* from, AVPacket* packet) {
  WarpencTag* tag = from->tag;
  if (av_new_packet(packet, (int)from->size) < 0) return ff_warpenc_out_of_memory(avctx, "a packet");
  memcpy(packet->data, from->data, from->size);
  packet->pts = from->pts;
  packet->dts = from->dts;
  packet->duration = tag->duration;
  packet->flags |= (from->keyframe ? AV_PKT_FLAG_KEY : 0) | (from->disposable ? AV_PKT_FLAG_DISPOSABLE : 0);
#ifdef AV_CODEC_FLAG_COPY_OPAQUE
  packet->opaque = tag->opaque;
  FFSWAP(AVBufferRef*, packet->opaque_ref, tag->opaque_ref);
#else
  avctx->reordered_opaque = tag->reordered_opaque;
#endif
  drop_tag(avctx->priv_data, tag);
  return add_statistics(avctx, from, packet);
}

static int hand_over_first_pass(AVCodecContext* avctx) {
  const WarpencContext* ctx = avctx->priv_data;
  const char* text = NULL;
  const int result = ff_warpenc_error(avctx, warpenc_get_pass_text(ctx->encoder, &text));
  if (result < 0) return result;
  av_free(avctx->stats_out);
  avctx->stats_out = av_strdup(text);
  return avctx->stats_out ? 0 : ff_warpenc_out_of_memory(avctx, "the first pass's statistics");
}

static int encode(AVCodecContext* avctx, AVPacket* packet, const AVFrame* frame, int* got_packet) {
  const WarpencContext* ctx = avctx->priv_data;
  warpenc_packet received = {.struct_size = sizeof received};
  const int result = frame ? send_frame(avctx, frame) : ff_warpenc_error(avctx, warpenc_flush(ctx->encoder));
  if (result < 0) return result;
  const warpenc_status status = warpenc_receive_packet(ctx->encoder, &received);
  *got_packet = status == WARPENC_OK;
  if (status == WARPENC_END && avctx->flags & AV_CODEC_FLAG_PASS1) return hand_over_first_pass(avctx);
  return *got_packet ? fill_packet(avctx, &received, packet) : ff_warpenc_error(avctx, status);
}

/* The generic defaults are 200 kb/s and a GOP of 12. -1 leaves the choice to the preset. */
static const FFCodecDefault kDefaults[] = {{"b", "0"},           {"bf", "-1"},
                                           {"g", "-1"},          {"qmin", "-1"},
                                           {"qmax", "-1"},       {"refs", "-1"},
                                           {"keyint_min", "-1"}, {"threads", "0"},
                                           {"flags", "+cgop"},   {"rc_init_occupancy", "-1"},
                                           {"trellis", "-1"},    {NULL}};

static const enum AVPixelFormat kFormats[] = {AV_PIX_FMT_YUV420P,     AV_PIX_FMT_YUVJ420P, AV_PIX_FMT_NV12,
                                              AV_PIX_FMT_YUV420P10LE, AV_PIX_FMT_P010LE,   AV_PIX_FMT_GRAY8,
                                              AV_PIX_FMT_GRAY10LE,    AV_PIX_FMT_CUDA,     AV_PIX_FMT_NONE};

static const AVCodecHWConfigInternal* const kHardware[] = {HW_CONFIG_ENCODER_FRAMES(CUDA, CUDA),
                                                           HW_CONFIG_ENCODER_DEVICE(NONE, CUDA), NULL};

#ifndef FF_CODEC_CAP_INIT_THREADSAFE /* From 6.0 it is the default. */
#define FF_CODEC_CAP_INIT_THREADSAFE 0
#endif

#ifndef CODEC_PIXFMTS_ARRAY
#define CODEC_PIXFMTS_ARRAY(formats) .p.pix_fmts = (formats)
#endif
#if LIBAVCODEC_VERSION_INT >= AV_VERSION_INT(61, 19, 100)
#define COLOUR_RANGES .color_ranges = AVCOL_RANGE_MPEG | AVCOL_RANGE_JPEG,
#else
#define COLOUR_RANGES
#endif

/* Both take the same options, so that one which belongs to the other codec gets an error, where ffmpeg would only
 * pass over it. */
#define DEFINE_ENCODER(codec, title, codec_id)                                                               \
  static const AVClass k_##codec##_class = {.class_name = #codec "_warpenc",                                 \
                                            .item_name = av_default_item_name,                               \
                                            .option = ff_warpenc_options,                                    \
                                            .version = LIBAVUTIL_VERSION_INT};                               \
  const FFCodec ff_##codec##_warpenc_encoder = {                                                             \
      .p.name = #codec "_warpenc",                                                                           \
      .p.long_name = title " on CUDA cores (warpenc)",                                                       \
      .p.type = AVMEDIA_TYPE_VIDEO,                                                                          \
      .p.id = (codec_id),                                                                                    \
      .p.capabilities = AV_CODEC_CAP_DELAY | AV_CODEC_CAP_HYBRID | AV_CODEC_CAP_OTHER_THREADS |              \
                        AV_CODEC_CAP_ENCODER_REORDERED_OPAQUE,                                               \
      .p.priv_class = &k_##codec##_class,                                                                    \
      .p.wrapper_name = "warpenc",                                                                           \
      CODEC_PIXFMTS_ARRAY(kFormats),                                                                         \
      .caps_internal = FF_CODEC_CAP_INIT_CLEANUP | FF_CODEC_CAP_AUTO_THREADS | FF_CODEC_CAP_INIT_THREADSAFE, \
      .priv_data_size = sizeof(WarpencContext),                                                              \
      .defaults = kDefaults,                                                                                 \
      .hw_configs = kHardware,                                                                               \
      .init = init,                                                                                          \
      FF_CODEC_ENCODE_CB(encode),                                                                            \
      .close = close_encoder,                                                                                \
      COLOUR_RANGES}

DEFINE_ENCODER(h264, "H.264", AV_CODEC_ID_H264);
DEFINE_ENCODER(mpeg4, "MPEG-4 Part 2", AV_CODEC_ID_MPEG4);
