/* Usage: print_stream [KEY VALUE]...
 * Encodes a clip of float RGB, with motion, noise and a cut, on the CPU, and prints the stream. */
#include <stdio.h>
#include <stdlib.h>
#include <warpenc/warpenc.h>

enum { kWidth = 144, kHeight = 80, kFrames = 20, kCut = 13 };

static warpenc_status check(warpenc_status status) {
  if (status >= 0) return status;
  fprintf(stderr, "%s\n", warpenc_last_error());
  exit(1);
}

/* Its values are exact in a float, so they are the same on every processor. */
static void draw(float* sample) {
  uint32_t random = 1;
  for (int i = 0; i < kFrames * kHeight * kWidth * 3; ++i) {
    const int frame = i / (kHeight * kWidth * 3);
    const int x = i / 3 % kWidth + 3 * frame;
    const int y = i / (kWidth * 3) % kHeight + frame;
    random = random * 1664525 + 1013904223;
    const int level = (frame < kCut ? x ^ y : x * y / 16) + 40 * (i % 3);
    sample[i] = (float)(level % 240 + (int)(random >> 28)) / 256;
  }
}

int main(int argc, char** argv) {
  static float samples[kFrames * kHeight * kWidth * 3];
  draw(samples);

  warpenc_settings* settings = warpenc_settings_create();
  const char* defaults[] = {"width", "144", "height", "80", "rgb", "on", "device", "cpu"};
  for (size_t i = 0; i < sizeof defaults / sizeof *defaults; i += 2) {
    check(warpenc_settings_set(settings, defaults[i], defaults[i + 1]));
  }
  for (int i = 1; i + 1 < argc; i += 2) check(warpenc_settings_set(settings, argv[i], argv[i + 1]));
  warpenc_encoder* encoder = NULL;
  check(warpenc_open(NULL, settings, &encoder));
  warpenc_settings_destroy(settings);

  const warpenc_tensor tensor = {.struct_size = sizeof tensor,
                                 .data = samples,
                                 .type = WARPENC_SAMPLE_FLOAT32,
                                 .frames = kFrames,
                                 .width = kWidth,
                                 .height = kHeight,
                                 .frame_stride = sizeof samples / kFrames,
                                 .row_stride = sizeof samples / kFrames / kHeight,
                                 .pixel_stride = 3 * sizeof(float),
                                 .channel_stride = sizeof(float)};
  check(warpenc_send_tensor(encoder, &tensor));
  check(warpenc_flush(encoder));
  warpenc_packet packet = {.struct_size = sizeof packet};
  while (check(warpenc_receive_packet(encoder, &packet)) == WARPENC_OK) fwrite(packet.data, 1, packet.size, stdout);
  warpenc_close(encoder);
  return fclose(stdout) != 0;
}
