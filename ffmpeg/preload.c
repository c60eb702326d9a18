/* Adds h264_warpenc to an ffmpeg that links libavcodec dynamically, through LD_PRELOAD.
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
static const AVCodec* const kOurs = &ff_h264_warpenc_encoder.p;

/* As the state of an iteration, its address says that ours has been given. */
static char finished;

static int fits(void) { return REAL(avcodec_version)() >> 8 == LIBAVCODEC_VERSION_INT >> 8; }

EXPORTED const AVCodec* avcodec_find_encoder_by_name(const char* name) {
  if (!name || strcmp(name, kOurs->name) != 0) return REAL(avcodec_find_encoder_by_name)(name);
  if (fits()) return kOurs;
  const unsigned found = REAL(avcodec_version)();
  fprintf(stderr, "warpenc: the preloaded library was built for libavcodec %d.%d, and this is %u.%u: build it again\n",
          LIBAVCODEC_VERSION_MAJOR, LIBAVCODEC_VERSION_MINOR, AV_VERSION_MAJOR(found), AV_VERSION_MINOR(found));
  return NULL;
}

EXPORTED const AVCodec* av_codec_iterate(void** state) {
  if (*state == &finished) return NULL;
  const AVCodec* codec = REAL(av_codec_iterate)(state);
  if (codec || !fits()) return codec;
  *state = &finished;
  return kOurs;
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
