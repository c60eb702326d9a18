/* HDR's mastering display and light levels, between FFmpeg's side data and the library's settings. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "libavutil/mastering_display_metadata.h"
#include "libavutil/mem.h"
#include "libwarpenc.h"

enum { kChromaticityUnits = 50000, kLightUnits = 10000 };

static const char kDisplayKey[] = "mastering-display";
static const char kLevelsKey[] = "cll";

static int in_units(AVRational value, int units, int most) {
  return value.den == 0 ? 0 : (int)lrint(av_clipd(av_q2d(value) * units, 0, most));
}

static int chromaticity(AVRational value) { return in_units(value, kChromaticityUnits, UINT16_MAX); }

/* Both leave the text empty where nothing is known. */
static void print_display(const WarpencContext* ctx, char* text) {
  const AVMasteringDisplayMetadata* display = ff_warpenc_latest(ctx, AV_FRAME_DATA_MASTERING_DISPLAY_METADATA);
  *text = '\0';
  if (!display || ctx->chosen.mastering_display || (!display->has_primaries && !display->has_luminance)) return;
  const AVRational(*rgb)[2] = display->display_primaries;
  snprintf(text, kWarpencHdrText, "G(%d,%d)B(%d,%d)R(%d,%d)WP(%d,%d)L(%d,%d)", chromaticity(rgb[1][0]),
           chromaticity(rgb[1][1]), chromaticity(rgb[2][0]), chromaticity(rgb[2][1]), chromaticity(rgb[0][0]),
           chromaticity(rgb[0][1]), chromaticity(display->white_point[0]), chromaticity(display->white_point[1]),
           in_units(display->max_luminance, kLightUnits, INT32_MAX),
           in_units(display->min_luminance, kLightUnits, INT32_MAX));
}

static void print_levels(const WarpencContext* ctx, char* text) {
  const AVContentLightMetadata* light = ff_warpenc_latest(ctx, AV_FRAME_DATA_CONTENT_LIGHT_LEVEL);
  *text = '\0';
  if (!light || ctx->chosen.light_levels) return;
  snprintf(text, kWarpencHdrText, "%u,%u", FFMIN(light->MaxCLL, UINT16_MAX), FFMIN(light->MaxFALL, UINT16_MAX));
}

static int carries_hdr(const AVCodecContext* avctx) {
  return avctx->codec_id == AV_CODEC_ID_H264 && ff_warpenc_is_hdr(avctx);
}

int ff_warpenc_describe_hdr(AVCodecContext* avctx) {
  WarpencContext* ctx = avctx->priv_data;
  warpenc_status status = WARPENC_OK;
  if (!carries_hdr(avctx)) return 0;
  print_display(ctx, ctx->mastering_display);
  print_levels(ctx, ctx->light_levels);
  if (*ctx->mastering_display) status = warpenc_settings_set(ctx->settings, kDisplayKey, ctx->mastering_display);
  if (*ctx->light_levels && status == WARPENC_OK)
    status = warpenc_settings_set(ctx->settings, kLevelsKey, ctx->light_levels);
  return status < 0 ? ff_warpenc_error(avctx, status) : *ctx->mastering_display || *ctx->light_levels;
}

int ff_warpenc_hdr_has_changed(const AVCodecContext* avctx, enum AVFrameSideDataType type) {
  const WarpencContext* ctx = avctx->priv_data;
  const int is_display = type == AV_FRAME_DATA_MASTERING_DISPLAY_METADATA;
  char text[kWarpencHdrText];
  if (!carries_hdr(avctx)) return 0;
  (is_display ? print_display : print_levels)(ctx, text);
  return strcmp(text, is_display ? ctx->mastering_display : ctx->light_levels) != 0;
}

/* Returns how many the setting has, which for "none" is 0. */
static int read_numbers(const WarpencContext* ctx, const char* key, int* numbers, int most) {
  const char* text = "";
  int count = 0;
  if (warpenc_settings_get(ctx->settings, key, &text) != WARPENC_OK) return 0;
  for (char* end = NULL; count < most && (text = strpbrk(text, "0123456789")); text = end)
    numbers[count++] = (int)strtol(text, &end, 10);
  return count;
}

static int share_display(AVCodecContext* avctx) {
  int numbers[10];
  ff_warpenc_drop_from_container(avctx, AV_PKT_DATA_MASTERING_DISPLAY_METADATA);
  if (read_numbers(avctx->priv_data, kDisplayKey, numbers, 10) < 10) return 0;
  AVMasteringDisplayMetadata display = {.has_primaries = 1,
                                        .has_luminance = 1,
                                        .max_luminance = {numbers[8], kLightUnits},
                                        .min_luminance = {numbers[9], kLightUnits}};
  for (int i = 0; i < 8; ++i) { /* Green, blue and red, where FFmpeg starts with red. */
    AVRational* point = i < 6 ? display.display_primaries[(i / 2 + 1) % 3] : display.white_point;
    point[i % 2] = (AVRational){numbers[i], kChromaticityUnits};
  }
  return ff_warpenc_add_to_container(avctx, AV_PKT_DATA_MASTERING_DISPLAY_METADATA, av_memdup(&display, sizeof display),
                                     sizeof display);
}

static int share_levels(AVCodecContext* avctx) {
  int numbers[2];
  ff_warpenc_drop_from_container(avctx, AV_PKT_DATA_CONTENT_LIGHT_LEVEL);
  if (read_numbers(avctx->priv_data, kLevelsKey, numbers, 2) < 2) return 0;
  const AVContentLightMetadata light = {numbers[0], numbers[1]};
  return ff_warpenc_add_to_container(avctx, AV_PKT_DATA_CONTENT_LIGHT_LEVEL, av_memdup(&light, sizeof light),
                                     sizeof light);
}

int ff_warpenc_share_chosen_hdr(AVCodecContext* avctx) {
  const WarpencContext* ctx = avctx->priv_data;
  const int result = ctx->chosen.mastering_display ? share_display(avctx) : 0;
  return result == 0 && ctx->chosen.light_levels ? share_levels(avctx) : result;
}
