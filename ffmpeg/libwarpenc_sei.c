/* A frame's side data as SEI messages (Annex D of H.264). The library chooses the keyframes, so what holds for a whole
 * stream goes with every frame. */
#include <math.h>
#include <string.h>

#include "libavutil/mem.h"
#include "libavutil/stereo3d.h"
#include "libwarpenc.h"
#if WARPENC_HAS_GLOBAL_SIDE_DATA
#include "libavutil/ambient_viewing_environment.h"
#endif

enum { kRegisteredSei = 4, kUnregisteredSei = 5, kFramePackingSei = 45, kOrientationSei = 47, kAmbientLightSei = 148 };
enum { kCaptionBytes = 3, kMostCaptions = 31, kPayloadRoom = 128, kMostLastingMessages = 2 };

/* Fills a frame's list of messages. Each has kPayloadRoom zeroed bytes for its payload. */
typedef struct Writer {
  warpenc_sei* messages;
  uint8_t* payloads;
  size_t count;
  size_t bits; /* Of the message that is being written. */
} Writer;

static void put(Writer* out, uint32_t value, int bits) {
  uint8_t* payload = out->payloads + out->count * kPayloadRoom;
  for (; bits-- > 0; ++out->bits) payload[out->bits / 8] |= (value >> bits & 1) << (7 - out->bits % 8);
}

static void put_zero_ue(Writer* out) { put(out, 1, 1); }

/* The T.35 codes of the USA and of ATSC, and one of ATSC's identifiers. */
static void put_atsc_prefix(Writer* out, uint32_t identifier) {
  put(out, 0xB50031, 24);
  put(out, identifier, 32);
}

static void end_message(Writer* out, int type) {
  if (out->bits % 8 != 0) put(out, 1, 1);
  out->messages[out->count] = (warpenc_sei){type, out->payloads + out->count * kPayloadRoom, (out->bits + 7) / 8};
  ++out->count;
  out->bits = 0;
}

/* ATSC A/53 part 4, 6.2.3. */
static void write_captions(Writer* out, const AVFrameSideData* captions) {
  const size_t count = FFMIN(captions->size / kCaptionBytes, kMostCaptions);
  put_atsc_prefix(out, MKBETAG('G', 'A', '9', '4'));
  put(out, 0x03, 8);         /* user_data_type_code */
  put(out, 0x40 | count, 8); /* process_cc_data_flag, cc_count */
  put(out, 0xFF, 8);
  for (size_t i = 0; i < kCaptionBytes * count; ++i) put(out, captions->data[i], 8);
  put(out, 0xFF, 8);
  end_message(out, kRegisteredSei);
}

/* ATSC A/53 part 4, 6.2.4. */
static void write_active_format(Writer* out, int format) {
  put_atsc_prefix(out, MKBETAG('D', 'T', 'G', '1'));
  put(out, 0x41, 8); /* active_format_flag */
  put(out, 0xF0 | format, 8);
  end_message(out, kRegisteredSei);
}

static void write_frame_packing(Writer* out, const AVStereo3D* stereo, int64_t frame_index) {
  enum { kCheckerboard, kColumns, kRows, kSideBySide, kTopBottom, kAlternating, kKinds };
  static const enum AVStereo3DType kTypes[kKinds] = {AV_STEREO3D_CHECKERBOARD, AV_STEREO3D_COLUMNS,
                                                     AV_STEREO3D_LINES,        AV_STEREO3D_SIDEBYSIDE,
                                                     AV_STEREO3D_TOPBOTTOM,    AV_STEREO3D_FRAMESEQUENCE};
  const int is_staggered = stereo->type == AV_STEREO3D_SIDEBYSIDE_QUINCUNX;
  int kind = 0;
  while (kind < kKinds && kTypes[kind] != (is_staggered ? AV_STEREO3D_SIDEBYSIDE : stereo->type)) ++kind;
  if (kind == kKinds) return; /* Not stereo. */
  const int quincunx = is_staggered || kind == kCheckerboard;
  const int is_first_view =
      stereo->view == AV_STEREO3D_VIEW_PACKED ? frame_index % 2 == 0 : stereo->view == AV_STEREO3D_VIEW_LEFT;
  put_zero_ue(out); /* frame_packing_arrangement_id */
  put(out, 0, 1);   /* cancel_flag */
  put(out, kind, 7);
  put(out, quincunx, 1);
  put(out, stereo->flags & AV_STEREO3D_FLAG_INVERT ? 2 : 1, 6); /* content_interpretation_type */
  put(out, 0, 3);                                               /* Neither flipped nor in fields. */
  put(out, kind == kAlternating && is_first_view, 1);
  put(out, 0, 2);                                         /* Neither view is known to be self-contained. */
  if (!quincunx && kind != kAlternating) put(out, 0, 16); /* Grid positions */
  put(out, 0, 8);                                         /* Reserved */
  put_zero_ue(out);                                       /* repetition_period: this frame alone */
  put(out, 0, 1);                                         /* extension_flag */
  end_message(out, kFramePackingSei);
}

#if WARPENC_HAS_GLOBAL_SIDE_DATA
static void put_ratio(Writer* out, AVRational value, int units, int bits) {
  put(out, value.den == 0 ? 0 : (uint32_t)llrint(av_clipd(av_q2d(value) * units, 0, exp2(bits) - 1)), bits);
}

static void write_ambient_light(Writer* out, const WarpencContext* ctx) {
  enum { kChromaticityUnits = 50000, kLightUnits = 10000 };
  const AVAmbientViewingEnvironment* room = ff_warpenc_latest(ctx, AV_FRAME_DATA_AMBIENT_VIEWING_ENVIRONMENT);
  if (!room || room->ambient_illuminance.num <= 0) return;
  put_ratio(out, room->ambient_illuminance, kLightUnits, 32);
  put_ratio(out, room->ambient_light_x, kChromaticityUnits, 16);
  put_ratio(out, room->ambient_light_y, kChromaticityUnits, 16);
  end_message(out, kAmbientLightSei);
}
#endif

/* Whether it is still to be applied, and the container does not say so. Containers with a global header are those that
 * have a place for one matrix. An old ffmpeg leaves the matrix on a frame that it has already turned. */
static int is_orientation_due(const AVCodecContext* avctx, const AVFrameSideData* matrix) {
#if WARPENC_HAS_GLOBAL_SIDE_DATA
  const AVFrameSideData* global =
      av_frame_side_data_get(avctx->decoded_side_data, avctx->nb_decoded_side_data, AV_FRAME_DATA_DISPLAYMATRIX);
  if (matrix->size < 9 * sizeof(int32_t)) return 0;
  return !(avctx->flags & AV_CODEC_FLAG_GLOBAL_HEADER) || !global || global->size != matrix->size ||
         memcmp(global->data, matrix->data, matrix->size) != 0;
#else
  (void)avctx;
  (void)matrix;
  return 0;
#endif
}

/* The message mirrors first and then turns, so the matrix's second column tells the angle. */
static void write_orientation(Writer* out, const int32_t* matrix) {
  const int mirrors = (double)matrix[0] * matrix[4] < (double)matrix[1] * matrix[3];
  const double turns = atan2((mirrors ? 1.0 : -1.0) * matrix[1], matrix[4]) / (2 * M_PI);
  put(out, 0, 1); /* cancel_flag */
  put(out, mirrors, 1);
  put(out, 0, 1); /* ver_flip */
  put(out, lrint(turns * (1 << 16)) & UINT16_MAX, 16);
  put_zero_ue(out); /* repetition_period: this frame alone */
  put(out, 0, 1);   /* extension_flag */
  end_message(out, kOrientationSei);
}

int ff_warpenc_write_sei(AVCodecContext* avctx, const AVFrame* frame, warpenc_frame* to) {
  WarpencContext* ctx = avctx->priv_data;
  const size_t room = frame->nb_side_data + kMostLastingMessages;
  av_free(ctx->sei);
  ctx->sei = av_calloc(room, sizeof(warpenc_sei) + kPayloadRoom);
  if (!ctx->sei) return ff_warpenc_out_of_memory(avctx, "a frame's SEI messages");
  Writer out = {ctx->sei, (uint8_t*)(ctx->sei + room), 0, 0};
  for (int i = 0; i < frame->nb_side_data; ++i) {
    const AVFrameSideData* data = frame->side_data[i];
    if (data->type == AV_FRAME_DATA_A53_CC && ctx->a53cc) {
      write_captions(&out, data);
    } else if (data->type == AV_FRAME_DATA_AFD && data->size > 0) {
      write_active_format(&out, data->data[0]);
    } else if (data->type == AV_FRAME_DATA_DISPLAYMATRIX && is_orientation_due(avctx, data)) {
      write_orientation(&out, (const int32_t*)data->data);
    } else if (data->type == AV_FRAME_DATA_SEI_UNREGISTERED && ctx->udu_sei) {
      out.messages[out.count++] = (warpenc_sei){kUnregisteredSei, data->data, data->size};
    }
  }
  const AVStereo3D* stereo = ff_warpenc_latest(ctx, AV_FRAME_DATA_STEREO3D);
  if (stereo) write_frame_packing(&out, stereo, ctx->frames);
#if WARPENC_HAS_GLOBAL_SIDE_DATA
  if (ff_warpenc_is_hdr(avctx)) write_ambient_light(&out, ctx);
#endif
  to->sei = out.messages;
  to->sei_count = out.count;
  return 0;
}
