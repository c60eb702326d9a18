/* What the preloaded library, preload.c, takes from the one that it loads, preload_codecs.c. */
#ifndef WARPENC_FFMPEG_PRELOAD_H
#define WARPENC_FFMPEG_PRELOAD_H

/* A function that is called in place of the one of that name in libavcodec. */
typedef struct Replacement {
  const char* name;
  void (*function)(void);
} Replacement;

/* Ends with a NULL name. */
__attribute__((visibility("default"))) extern const Replacement warpenc_replacements[];

#endif
