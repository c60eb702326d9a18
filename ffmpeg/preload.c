/* Adds our encoders to an ffmpeg that links libavcodec dynamically, through LD_PRELOAD.
 *
 * The codec's structure is private, and changes even within a major version. So under any libavcodec but the one whose
 * source this was built with, it stays out of the way. It names no libav library, and so loads into any program. */
#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>

#include "libavcodec/codec_internal.h"
#include "libwarpenc.h"

#define EXPORTED __attribute__((visibility("default")))
#define REAL(function) ((__typeof__(function)*)dlsym(RTLD_NEXT, #function))

extern const FFCodec ff_h264_warpenc_encoder;
extern const FFCodec ff_mpeg4_warpenc_encoder;
static const AVCodec* const kH264 = &ff_h264_warpenc_encoder.p;
static const AVCodec* const kMpeg4 = &ff_mpeg4_warpenc_encoder.p;

/* As the state of an iteration, these addresses say how many of ours have been given. */
static char given[2];

static int fits(void) { return REAL(avcodec_version)() >> 8 == LIBAVCODEC_VERSION_INT >> 8; }

EXPORTED const AVCodec* avcodec_find_encoder_by_name(const char* name) {
  const AVCodec* ours = name && strcmp(name, kMpeg4->name) == 0 ? kMpeg4 : kH264;
  if (!name || strcmp(name, ours->name) != 0) return REAL(avcodec_find_encoder_by_name)(name);
  if (fits()) return ours;
  const unsigned found = REAL(avcodec_version)();
  fprintf(stderr, "warpenc: the preloaded library was built for libavcodec %d.%d, and this is %u.%u: build it again\n",
          LIBAVCODEC_VERSION_MAJOR, LIBAVCODEC_VERSION_MINOR, AV_VERSION_MAJOR(found), AV_VERSION_MINOR(found));
  return NULL;
}

EXPORTED const AVCodec* av_codec_iterate(void** state) {
  if (*state == &given[1]) return NULL;
  if (*state == &given[0]) {
    *state = &given[1];
    return kMpeg4;
  }
  const AVCodec* codec = REAL(av_codec_iterate)(state);
  if (codec || !fits()) return codec;
  *state = &given[0];
  return kH264;
}

static const AVClass* iterate_children(void** state) {
  const AVCodec* codec = av_codec_iterate(state);
  while (codec && !codec->priv_class) codec = av_codec_iterate(state);
  return codec ? codec->priv_class : NULL;
}

static AVClass extended_class;

static void extend_class(void) {
  extended_class = *REAL(avcodec_get_class)();
  extended_class.child_class_iterate = iterate_children;
}

/* ffmpeg knows the names of options from this class's children, which libavcodec lists without asking us. */
EXPORTED const AVClass* avcodec_get_class(void) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  if (!fits()) return REAL(avcodec_get_class)();
  pthread_once(&once, extend_class);
  return &extended_class;
}
