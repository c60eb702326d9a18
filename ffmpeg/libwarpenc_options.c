/* The options of libx264, h264_nvenc and mpeg4, as settings. They are given in libx264's order, and the library settles
 * what conflicts as x264 would. */
#include <float.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "libavutil/avstring.h"
#include "libavutil/common.h"
#include "libavutil/mem.h"
#include "libavutil/pixdesc.h"
#include "libwarpenc.h"

enum { kConstantQp, kVariableRate, kConstantRate };
enum { kNvencBitRate = 2000000, kUsualQp = 23, kMaxQuantiser = 31, kMostPlausibleFps = 300 };

#define VE (AV_OPT_FLAG_VIDEO_PARAM | AV_OPT_FLAG_ENCODING_PARAM)
#define OWN(field) offsetof(WarpencContext, field)
#define SLOT OWN(passed[__COUNTER__])
/* clang-format off */
#define TEXT(name, help, offset) {name, help, offset, AV_OPT_TYPE_STRING, {.str = NULL}, 0, 0, VE}
#define NUMBER(name, help, offset) {name, help, offset, AV_OPT_TYPE_INT, {.i64 = -1}, -1, INT_MAX, VE, name}
#define SWITCH(name, help, offset) {name, help, offset, AV_OPT_TYPE_BOOL, {.i64 = -1}, -1, 1, VE}
#define DECIMAL(name, help, offset) {name, help, offset, AV_OPT_TYPE_FLOAT, {.dbl = -1}, -1, 1000, VE}
#define NAMED(option, name, value) {name, NULL, 0, AV_OPT_TYPE_CONST, {.i64 = (value)}, 0, 0, VE, option}
#define IGNORED(name) TEXT(name, kIgnored, SLOT)
/* clang-format on */

static const char kIgnored[] = "accepted, and has no effect";

const AVOption ff_warpenc_options[] = {
    TEXT("preset", "ultrafast to veryslow, or NVENC's p1 to p7", OWN(preset)),
    TEXT("tune", "x264's tunes, or NVENC's hq, ll, ull and lossless", OWN(tune)),
    TEXT("device", "auto, cpu, cuda or cuda:N; only auto falls back to the CPU", OWN(device)),
    {"gpu", "the same as -device cuda:N", OWN(gpu), AV_OPT_TYPE_INT, {.i64 = -1}, -1, INT_MAX, VE, "gpu"},
    NAMED("gpu", "any", -1),
    DECIMAL("crf", "constant quality, up to 51; 0 is lossless", OWN(crf)),
    DECIMAL("cq", "the same, as NVENC calls it; 0 is unset", OWN(cq)),
    NUMBER("qp", "constant QP; 0 is lossless", OWN(qp)),
    NUMBER("rc", "NVENC's kind of rate control", OWN(rc)),
    NAMED("rc", "constqp", kConstantQp),
    NAMED("rc", "vbr", kVariableRate),
    NAMED("rc", "vbr_hq", kVariableRate),
    NAMED("rc", "vbr_2pass", kVariableRate),
    NAMED("rc", "vbr_minqp", kVariableRate),
    NAMED("rc", "ll_2pass_quality", kConstantRate),
    NAMED("rc", "ll_2pass_size", kConstantRate),
    NAMED("rc", "cbr", kConstantRate),
    NAMED("rc", "cbr_hq", kConstantRate),
    NAMED("rc", "cbr_ld_hq", kConstantRate),
    SWITCH("cbr", "the same as -rc cbr", OWN(cbr)),
    SWITCH("zerolatency", "the same as -tune zerolatency", OWN(zerolatency)),
    DECIMAL("aq-strength", "0 to 3, or 1 to 15 after -spatial-aq", OWN(aq_strength)),
    SWITCH("spatial-aq", "adaptive quantisation", OWN(spatial_aq)),
    SWITCH("spatial_aq", "adaptive quantisation", OWN(spatial_aq)),
    SWITCH("forced-idr", "forced keyframes are always IDR pictures", OWN(forced_idr)),
    {"a53cc", "pass on A53 captions", OWN(a53cc), AV_OPT_TYPE_BOOL, {.i64 = 1}, 0, 1, VE},
    {"udu_sei", "pass on unregistered user data", OWN(udu_sei), AV_OPT_TYPE_BOOL, {.i64 = 0}, 0, 1, VE},
    SWITCH("s12m_tc", "pass on the frames' timecodes; by default, only without a global header", OWN(s12m_tc)),
    {"keep-color", "keep HDR, and MPEG-4's matrix and range", OWN(keep_color), AV_OPT_TYPE_BOOL, {.i64 = 0}, 0, 1, VE},
    SWITCH("highbitdepth", "the same as -output-depth 10", OWN(high_bit_depth)),
    TEXT("x264opts", "x264's keys, as key=value:key", OWN(x264opts)),
    {"x264-params", "x264's keys, as key=value:key=value", OWN(x264_params), AV_OPT_TYPE_DICT, {0}, 0, 0, VE},
    {"warpenc-params", "warpenc's keys, likewise", OWN(warpenc_params), AV_OPT_TYPE_DICT, {0}, 0, 0, VE},

    TEXT("output-depth", "8, or 10, which keeps HDR; the frames' format does not choose it", SLOT),
    TEXT("profile",
         "baseline, main, high, or high10, which keeps 10-bit frames so; for MPEG-4 simple or advanced-simple", SLOT),
    TEXT("level", "such as 4.1", SLOT),
    TEXT("deblock", "the filter's strength, as alpha:beta", SLOT),
    TEXT("stats", "a pass file, in place of -passlogfile", SLOT),
    NUMBER("sc_threshold", "how readily a change of scene gets an I-frame; 0 is never", SLOT),
    NUMBER("rc-lookahead", "frames that mbtree looks ahead", SLOT),
    NUMBER("slice-max-size", "the most bytes in a slice", SLOT),
    NUMBER("b_strategy", "0 always uses the most B-frames", SLOT),
    NUMBER("aq-mode", "none turns adaptive quantisation off", SLOT),
    NAMED("aq-mode", "none", 0),
    NAMED("aq-mode", "variance", 1),
    NAMED("aq-mode", "autovariance", 2),
    NAMED("aq-mode", "autovariance-biased", 3),
    NUMBER("weightp", "weighted prediction in fades", SLOT),
    NAMED("weightp", "none", 0),
    NAMED("weightp", "simple", 1),
    NAMED("weightp", "smart", 2),
    NUMBER("coder", "the entropy coder", SLOT),
    NAMED("coder", "default", -1),
    NAMED("coder", "auto", -1),
    NAMED("coder", "cavlc", 0),
    NAMED("coder", "vlc", 0),
    NAMED("coder", "cabac", 1),
    NAMED("coder", "ac", 1),
    TEXT("nal-hrd", "none, vbr or cbr", SLOT),
    TEXT("b-pyramid", "none allows one B-frame in a row", SLOT),
    TEXT("chromaoffset", "raises the QP of chroma", SLOT),
    TEXT("psy-rd", "how much keeping texture counts, as RD:TRELLIS", SLOT),
    TEXT("psy", "0 is the same as -psy-rd 0", SLOT),
    TEXT("wpredp", "the same as -weightp", SLOT),
    SWITCH("weightb", "weighted prediction in B-frames", SLOT),
    SWITCH("8x8dct", "the 8x8 transform", SLOT),
    SWITCH("mbtree", "lower the QP of blocks that others are predicted from", SLOT),
    SWITCH("intra-refresh", "columns of intra blocks in place of keyframes", SLOT),
    SWITCH("aud", "access unit delimiters", SLOT),
    SWITCH("temporal-aq", "the same as -mbtree", SLOT),
    SWITCH("temporal_aq", "the same as -mbtree", SLOT),
    SWITCH("b_adapt", "the same as -b_strategy", SLOT),
    SWITCH("weighted_pred", "the same as -weightp", SLOT),
    SWITCH("no-scenecut", "the same as -sc_threshold 0", SLOT),
    SWITCH("single-slice-intra-refresh", "the same as -intra-refresh", SLOT),
    TEXT("b_ref_mode", "disabled is the same as -b-pyramid none", SLOT),
    TEXT("qp_cb_offset", "the same as -chromaoffset", SLOT),
    NUMBER("max_slice_size", "the same as -slice-max-size", SLOT),
    SWITCH("cbr_padding", "pad the stream with filler", SLOT),
    SWITCH("mpeg_quant", "MPEG-4 with MPEG's quantisation, in place of H.263's", SLOT),

    /* These hide the generic options, which tells what the user asked for from what the input had. From 7.0 ffmpeg
     * needs to see the generic ones, to convert the matrix and range itself. */
    TEXT("color_trc", "the transfer to signal; smpte2084 and arib-std-b67 keep HDR", OWN(color_trc)),
#if LIBAVCODEC_VERSION_MAJOR < 61
    TEXT("color_primaries", "the primaries to signal", SLOT),
    TEXT("colorspace", "the matrix to signal", SLOT),
    TEXT("color_range", "the range to signal", SLOT),
#endif

    /* clang-format off */
    IGNORED("fastfirstpass"), IGNORED("crf_max"), IGNORED("ssim"),
    IGNORED("bluray-compat"), IGNORED("b-bias"), IGNORED("mixed-refs"), IGNORED("fast-pskip"), IGNORED("cplxblur"),
    IGNORED("partitions"), IGNORED("direct-pred"), IGNORED("me_method"),
    IGNORED("motion-est"), IGNORED("noise_reduction"), IGNORED("surfaces"), IGNORED("2pass"), IGNORED("multipass"),
    IGNORED("delay"), IGNORED("nonref_p"), IGNORED("strict_gop"), IGNORED("init_qpP"),
    IGNORED("init_qpB"), IGNORED("init_qpI"), IGNORED("dpb_size"), IGNORED("lookahead_level"), IGNORED("tf_level"),
    IGNORED("extra_sei"), IGNORED("data_partitioning"), IGNORED("alternate_scan"), IGNORED("ps"),
    IGNORED("mpv_flags"), IGNORED("mb_info"), IGNORED("constrained-encoding"),
    IGNORED("ldkfs"), IGNORED("qp_cr_offset"), IGNORED("rgb_mode"),
    IGNORED("avcintra-class"),
    /* These hide generic options, of which ffmpeg would say nothing. */
    IGNORED("qcomp"), IGNORED("qblur"), IGNORED("qdiff"), IGNORED("i_qfactor"), IGNORED("i_qoffset"),
    IGNORED("b_qfactor"), IGNORED("b_qoffset"), IGNORED("minrate"), IGNORED("subq"), IGNORED("me_range"),
    IGNORED("cmp"), IGNORED("thread_type"),
    /* clang-format on */
    {NULL}};

_Static_assert(__COUNTER__ <= kWarpencPassedOptions, "every passed option needs a slot");

typedef struct Alias {
  const char* name;
  const char* meaning;
} Alias;

/* clang-format off */
static const Alias kKeys[] = {
    {"sc_threshold", "scenecut"}, {"b_strategy", "b-adapt"}, {"b_adapt", "b-adapt"}, {"coder", "cabac"},
    {"chromaoffset", "chroma-qp-offset"}, {"wpredp", "weightp"}, {"weighted_pred", "weightp"},
    {"temporal-aq", "mbtree"}, {"temporal_aq", "mbtree"}, {"cbr_padding", "filler"},
    {"single-slice-intra-refresh", "intra-refresh"}, {"b_ref_mode", "b-pyramid"}, {"qp_cb_offset", "chroma-qp-offset"},
    {"max_slice_size", "slice-max-size"}, {"color_primaries", "colorprim"}, {"colorspace", "colormatrix"},
    {"color_range", "range"}, {NULL}};
static const Alias kHrds[] = {{"0", "none"}, {"1", "vbr"}, {"2", "cbr"}, {NULL}};
static const Alias kRanges[] = {{"0", "undef"}, {"1", "limited"}, {"2", "full"}, {NULL}};
static const Alias kPyramids[] = {{"disabled", "none"}, {"each", "normal"}, {"middle", "normal"}, {NULL}};
static const Alias kPresets[] = {
    {"p1", "superfast"}, {"p2", "superfast"}, {"p3", "veryfast"}, {"p4", "medium"}, {"p5", "slow"}, {"p6", "slower"},
    {"p7", "veryslow"}, {"default", "medium"}, {"hp", "veryfast"}, {"hq", "slow"}, {"bd", "slow"}, {"ll", "medium"},
    {"llhp", "veryfast"}, {"llhq", "slow"}, {"lossless", "medium"}, {"losslesshp", "veryfast"}, {NULL}};
static const Alias kMpeg4Profiles[] = {
    {"0", "simple"}, {"mpeg4_sp", "simple"}, {"15", "advanced-simple"}, {"mpeg4_asp", "advanced-simple"}, {NULL}};
static const Alias kTunes[] = {
    {"hq", "none"}, {"uhq", "none"}, {"ll", "zerolatency"}, {"ull", "zerolatency"}, {"lossless", "none"}, {NULL}};
/* clang-format on */

static const char* meaning_of(const char* name, const Alias* aliases) {
  while (aliases->name && strcmp(aliases->name, name) != 0) ++aliases;
  return aliases->name ? aliases->meaning : name;
}

/* Keeps the first error, and then does nothing. */
typedef struct Setter {
  AVCodecContext* avctx;
  warpenc_settings* settings;
  int error;
} Setter;

/* x264's keys may have either. */
static int is_key(const char* given, const char* with_hyphen, const char* with_underscore) {
  return strcmp(given, with_hyphen) == 0 || strcmp(given, with_underscore) == 0;
}

static void note_choice(WarpencChoices* chosen, const char* key, const char* value) {
  const char* after_high = "";
  chosen->depth |= is_key(key, "output-depth", "output_depth");
  chosen->mastering_display |= is_key(key, "mastering-display", "mastering_display");
  chosen->light_levels |= strcmp(key, "cll") == 0;
  if (strcmp(key, "profile") == 0 && value)
    chosen->deep_profile = av_stristart(value, "high", &after_high) && *after_high != '\0';
}

static void set(Setter* setter, const char* key, const char* value) {
  note_choice(&((WarpencContext*)setter->avctx->priv_data)->chosen, key, value);
  if (setter->error == 0) {
    setter->error = ff_warpenc_error(setter->avctx, warpenc_settings_set_x264(setter->settings, key, value));
  }
}

static void set_pair(Setter* setter, const char* key, const char* format, int64_t first, int64_t second) {
  char text[48];
  snprintf(text, sizeof text, format, first, second);
  set(setter, key, text);
}

/* All these pass over a negative value. */
static void set_number(Setter* setter, const char* key, int64_t value) {
  if (value >= 0) set_pair(setter, key, "%" PRId64, value, 0);
}

static void set_thousandths(Setter* setter, const char* key, int64_t value) {
  if (value >= 0)
    set_pair(setter, key, value % 1000 ? "%" PRId64 ".%03" PRId64 : "%" PRId64, value / 1000, value % 1000);
}

static void set_decimal(Setter* setter, const char* key, double value) {
  set_thousandths(setter, key, llrint(1000 * value));
}

static void set_ratio(Setter* setter, const char* key, AVRational value) {
  if (value.num > 0 && value.den > 0) set_pair(setter, key, "%" PRId64 "/%" PRId64, value.num, value.den);
}

static void set_all(Setter* setter, const AVDictionary* values) {
  const AVDictionaryEntry* entry = NULL;
  while ((entry = av_dict_get(values, "", entry, AV_DICT_IGNORE_SUFFIX))) set(setter, entry->key, entry->value);
}

static void describe_input(Setter* setter, const AVCodecContext* avctx) {
  const AVRational ticks = av_inv_q(avctx->time_base);
  set_number(setter, "width", avctx->width);
  set_number(setter, "height", avctx->height);
  /* A fine time base says nothing of the rate. Bits follow the timestamps in any case. */
  if (av_q2d(ticks) <= kMostPlausibleFps) set_ratio(setter, "fps", ticks);
  set_ratio(setter, "fps", avctx->framerate);
  set_ratio(setter, "timebase", avctx->time_base);
  set_ratio(setter, "sar", avctx->sample_aspect_ratio);
}

/* From 7.0, ffmpeg puts the frames' transfer in place of -color_trc, so there the option cannot correct one. */
static int heeds_transfer_option(const AVCodecContext* avctx, const char* value) {
  const int stated = avctx->color_trc;
  return LIBAVCODEC_VERSION_MAJOR < 61 || stated == AVCOL_TRC_UNSPECIFIED ||
         av_color_transfer_from_name(value) == stated || strtol(value, NULL, 10) == stated;
}

static void describe_colour(Setter* setter, const AVCodecContext* avctx) {
  const WarpencContext* ctx = avctx->priv_data;
  const warpenc_colour tags = ff_warpenc_stated_colour(avctx);
  const char* range = av_color_range_name((enum AVColorRange)tags.range);
  char text[64];
  snprintf(text, sizeof text, "%d:%d:%d:%s", tags.primaries, tags.transfer, tags.matrix, range ? range : "undef");
  set(setter, "input-color", text);
  set_number(setter, "chromaloc", tags.chroma_location - 1);
  set_number(setter, "keep-color", ctx->keep_color);
  if (ctx->color_trc && heeds_transfer_option(avctx, ctx->color_trc)) set(setter, "transfer", ctx->color_trc);
}

static void set_preset_and_tune(Setter* setter, const WarpencContext* ctx) {
  const char* preset = ctx->preset ? ctx->preset : "medium";
  const char* tune = ctx->tune ? meaning_of(ctx->tune, kTunes) : "none";
  set(setter, "preset", meaning_of(preset, kPresets));
  set(setter, "tune", tune);
  if (ctx->zerolatency > 0 || av_strstart(preset, "ll", NULL)) {
    char both[64];
    snprintf(both, sizeof both, "zerolatency,%s", tune);
    set(setter, "tune", strcmp(tune, "none") == 0 ? "zerolatency" : both);
  }
}

static int is_mpeg4(const AVCodecContext* avctx) { return avctx->codec_id == AV_CODEC_ID_MPEG4; }

static int names_lossless(const WarpencContext* ctx) {
  return (ctx->preset && av_strstart(ctx->preset, "lossless", NULL)) ||
         (ctx->tune && strcmp(ctx->tune, "lossless") == 0);
}

static WarpencRate rate_of(const AVCodecContext* avctx) {
  const WarpencContext* ctx = avctx->priv_data;
  WarpencRate rate = {avctx->bit_rate, avctx->rc_max_rate, avctx->rc_buffer_size, ctx->crf, ctx->qp};
  if (rate.crf < 0 && ctx->cq > 0) rate.crf = ctx->cq;
  if (is_mpeg4(avctx) && avctx->flags & AV_CODEC_FLAG_QSCALE && rate.qp < 0 && rate.crf < 0) {
    rate.qp = av_clip((avctx->global_quality + FF_QP2LAMBDA / 2) / FF_QP2LAMBDA, 1, kMaxQuantiser);
  }
  if (names_lossless(ctx)) {
    rate.qp = 0;
    rate.crf = -1;
  } else if (ctx->rc == kConstantQp) {
    if (rate.qp < 0) rate.qp = rate.crf > 0 ? (int)lrintf(rate.crf) : kUsualQp;
    rate.crf = -1;
  } else if (ctx->rc == kConstantRate || ctx->cbr > 0) {
    if (rate.bit_rate <= 0) rate.bit_rate = rate.max_rate > 0 ? rate.max_rate : kNvencBitRate;
    rate.max_rate = rate.bit_rate;
    if (rate.buffer_size <= 0) rate.buffer_size = (int)FFMIN(2 * rate.bit_rate, INT_MAX);
    rate.crf = -1;
    rate.qp = -1;
  }
  return rate;
}

/* libx264 ignores -qscale, which is on the scale of the MPEG quantisers: 0.85 is QP 12, and it doubles every 6. */
static double crf_of_quality(AVCodecContext* avctx) {
  if (!(avctx->flags & AV_CODEC_FLAG_QSCALE)) return avctx->global_quality;
  const double crf = av_clipd(12 + 6 * log2(avctx->global_quality / (0.85 * FF_QP2LAMBDA)), 1, 51);
  av_log(avctx, AV_LOG_WARNING, "-qscale is taken as -crf %.1f\n", crf);
  return crf;
}

static void set_rate(Setter* setter, const WarpencRate* rate) {
  if (rate->bit_rate > 0) set_thousandths(setter, "bitrate", rate->bit_rate);
  if (rate->max_rate > 0) set_thousandths(setter, "vbv-maxrate", rate->max_rate);
  if (rate->buffer_size > 0) set_thousandths(setter, "vbv-bufsize", rate->buffer_size);
  set_number(setter, "qp", rate->qp);
  set_decimal(setter, "crf", rate->crf);
}

static void set_generic_options(Setter* setter, AVCodecContext* avctx) {
  const int pass = (avctx->flags & AV_CODEC_FLAG_PASS1 ? 1 : 0) + (avctx->flags & AV_CODEC_FLAG_PASS2 ? 2 : 0);
  const int64_t start = avctx->rc_initial_buffer_occupancy;
  const int profile = avctx->profile & 0xFF;
  set_number(setter, "pass", pass);
  if (start > 0 && start <= avctx->rc_buffer_size) {
    set_thousandths(setter, "vbv-init", FFMAX(1000 * start / avctx->rc_buffer_size, 1));
  }
  set_number(setter, "keyint", avctx->gop_size);
  set_number(setter, "min-keyint", avctx->keyint_min);
  set_number(setter, "bframes", avctx->max_b_frames);
  set_number(setter, "ref", avctx->refs > 0 ? avctx->refs : -1);
  set_number(setter, "qpmin", avctx->qmin);
  set_number(setter, "qpmax", avctx->qmax);
  set_number(setter, "slices", avctx->slices);
  set_number(setter, "threads", avctx->thread_count);
  set_number(setter, "level", avctx->level > 0 ? avctx->level : -1);
  set_number(setter, "psnr", (avctx->flags & AV_CODEC_FLAG_PSNR) != 0);
  if (profile == 66 || profile == 77) set(setter, "profile", profile == 66 ? "baseline" : "main");
  if (profile == 110) set(setter, "profile", "high10");
  if (is_mpeg4(avctx) && avctx->profile == 0) set(setter, "profile", "simple");
  if (is_mpeg4(avctx) && avctx->flags & AV_CODEC_FLAG_QPEL) set(setter, "qpel", "on");
  if (avctx->flags & (AV_CODEC_FLAG_INTERLACED_DCT | AV_CODEC_FLAG_INTERLACED_ME)) set(setter, "interlaced", "1");
  /* For MPEG-4 the preset stands for the first, and the second is its peer's default. */
  if (!is_mpeg4(avctx)) set_number(setter, "trellis", avctx->trellis);
  if (!is_mpeg4(avctx) && !(avctx->flags & AV_CODEC_FLAG_CLOSED_GOP)) set(setter, "open-gop", "1");
}

static void set_passed_options(Setter* setter, const WarpencContext* ctx) {
  for (const AVOption* option = ff_warpenc_options; option->name; ++option) {
    if (option->offset < OWN(passed)) continue;
    const void* slot = (const char*)ctx + option->offset;
    const char* key = meaning_of(option->name, kKeys);
    if (option->type != AV_OPT_TYPE_STRING) {
      set_number(setter, key, *(const int*)slot);
    } else if (*(char* const*)slot && option->help == kIgnored) {
      av_log(setter->avctx, AV_LOG_WARNING, "-%s has no counterpart in warpenc, and is ignored\n", option->name);
    } else if (*(char* const*)slot) {
      const char* value = *(char* const*)slot;
      if (strcmp(key, "profile") == 0) value = meaning_of(value, kMpeg4Profiles);
      if (strcmp(key, "b-pyramid") == 0) value = meaning_of(value, kPyramids);
      if (strcmp(key, "nal-hrd") == 0) value = meaning_of(value, kHrds);
      if (strcmp(key, "range") == 0) value = meaning_of(value, kRanges);
      set(setter, key, value);
    }
  }
}

static void set_x264opts(Setter* setter, const char* list) {
  char* copy = av_strdup(list);
  char* rest = NULL;
  if (!copy) setter->error = ff_warpenc_out_of_memory(setter->avctx, "-x264opts");
  for (char* key = av_strtok(copy, ":", &rest); key; key = av_strtok(NULL, ":", &rest)) {
    char* value = strchr(key, '=');
    if (value) *value++ = '\0';
    set(setter, key, value);
  }
  av_free(copy);
}

int ff_warpenc_fill_settings(AVCodecContext* avctx, warpenc_settings* settings) {
  WarpencContext* ctx = avctx->priv_data;
  Setter setter = {avctx, settings, 0};
  describe_input(&setter, avctx);
  describe_colour(&setter, avctx);
  set_preset_and_tune(&setter, ctx);
  ctx->rate = rate_of(avctx);
  set_rate(&setter, &ctx->rate);
  if (avctx->global_quality > 0 && ctx->rate.crf < 0 && ctx->rate.qp < 0) {
    set_decimal(&setter, "crf", crf_of_quality(avctx));
  }
  set_generic_options(&setter, avctx);
  set_decimal(&setter, "aq-strength", ctx->spatial_aq == 0 ? 0 : ctx->aq_strength / (ctx->spatial_aq > 0 ? 8 : 1));
  if (ctx->high_bit_depth > 0) set(&setter, "output-depth", "10");
  set_passed_options(&setter, ctx);
  if (ctx->s12m_tc > 0 && !is_mpeg4(avctx)) set(&setter, "timecodes", "on");
  if (ctx->gpu >= 0) set_pair(&setter, "device", "cuda:%" PRId64, ctx->gpu, 0);
  if (ctx->device) set(&setter, "device", ctx->device);
  if (ctx->x264opts) set_x264opts(&setter, ctx->x264opts);
  set_all(&setter, ctx->x264_params);
  set_all(&setter, ctx->warpenc_params);
  set(&setter, "codec", is_mpeg4(avctx) ? "mpeg4" : "h264");
  return setter.error;
}

int ff_warpenc_follow_rate(AVCodecContext* avctx) {
  WarpencContext* ctx = avctx->priv_data;
  const WarpencRate old = ctx->rate;
  const WarpencRate now = ctx->rate = rate_of(avctx);
  const WarpencRate changed = {now.bit_rate != old.bit_rate ? now.bit_rate : -1,
                               now.max_rate != old.max_rate ? now.max_rate : -1,
                               now.buffer_size != old.buffer_size ? now.buffer_size : -1,
                               now.crf != old.crf ? now.crf : -1, now.qp != old.qp ? now.qp : -1};
  if (changed.bit_rate < 0 && changed.max_rate < 0 && changed.buffer_size < 0 && changed.crf < 0 && changed.qp < 0) {
    return 0;
  }
  Setter setter = {avctx, warpenc_settings_create(), 0};
  if (!setter.settings) return ff_warpenc_out_of_memory(avctx, "the settings");
  set_rate(&setter, &changed);
  if (setter.error == 0 && warpenc_reconfigure(ctx->encoder, setter.settings) != WARPENC_OK) {
    av_log(avctx, AV_LOG_WARNING, "the rate stays as it was: %s\n", warpenc_last_error());
  }
  warpenc_settings_destroy(setter.settings);
  return setter.error;
}
