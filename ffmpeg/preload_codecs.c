/* libavcodec's ways of finding an encoder, with ours added. preload.c leads a program's calls here. */
#include <pthread.h>
#include <string.h>

#include "libavcodec/codec_internal.h"
#include "libwarpenc.h"
#include "preload.h"

extern const FFCodec ff_h264_warpenc_encoder;
extern const FFCodec ff_mpeg4_warpenc_encoder;
static const AVCodec* const kH264 = &ff_h264_warpenc_encoder.p;
static const AVCodec* const kMpeg4 = &ff_mpeg4_warpenc_encoder.p;

/* As the state of an iteration, these addresses say how many of ours have been given. */
static char given[2];

static const AVCodec* find_encoder_by_name(const char* name) {
  if (name && strcmp(name, kH264->name) == 0) return kH264;
  if (name && strcmp(name, kMpeg4->name) == 0) return kMpeg4;
  return avcodec_find_encoder_by_name(name);
}

static const AVCodec* iterate(void** state) {
  if (*state == &given[1]) return NULL;
  if (*state == &given[0]) {
    *state = &given[1];
    return kMpeg4;
  }
  const AVCodec* codec = av_codec_iterate(state);
  if (codec) return codec;
  *state = &given[0];
  return kH264;
}

static const AVClass* iterate_children(void** state) {
  const AVCodec* codec = iterate(state);
  while (codec && !codec->priv_class) codec = iterate(state);
  return codec ? codec->priv_class : NULL;
}

static AVClass extended_class;

static void extend_class(void) {
  extended_class = *avcodec_get_class();
  extended_class.child_class_iterate = iterate_children;
}

/* ffmpeg knows the names of options from this class's children, which libavcodec lists without asking us. */
static const AVClass* get_class(void) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, extend_class);
  return &extended_class;
}

const Replacement warpenc_replacements[] = {{"avcodec_find_encoder_by_name", (void (*)(void))find_encoder_by_name},
                                            {"av_codec_iterate", (void (*)(void))iterate},
                                            {"avcodec_get_class", (void (*)(void))get_class},
                                            {NULL, NULL}};
