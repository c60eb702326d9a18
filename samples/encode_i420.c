/* Encodes I420 frames from host memory to a raw H.264 file, through the C API. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <warpenc/warpenc.h>

enum { kWidth = 320, kHeight = 180, kFrames = 30 };

static void fail(const char* cause) {
  fprintf(stderr, "%s\n", cause);
  exit(1);
}

static warpenc_status check(warpenc_status status) {
  if (status < 0) fail(warpenc_last_error());
  return status;
}

static warpenc_encoder* open_encoder(void) {
  warpenc_encoder* encoder = NULL;
  warpenc_settings* settings = warpenc_settings_create();
  check(warpenc_settings_set(settings, "width", "320"));
  check(warpenc_settings_set(settings, "height", "180"));
  check(warpenc_settings_set(settings, "fps", "30"));
  check(warpenc_settings_set(settings, "crf", "20"));
  check(warpenc_open(NULL, settings, &encoder));
  warpenc_settings_destroy(settings);
  return encoder;
}

static void send_frame(warpenc_encoder* encoder, int index) {
  static uint8_t luma[kHeight][kWidth];
  static uint8_t cb[kHeight / 2][kWidth / 2];
  static uint8_t cr[kHeight / 2][kWidth / 2];
  for (int y = 0; y < kHeight; ++y) {
    for (int x = 0; x < kWidth; ++x) luma[y][x] = (uint8_t)((x + 2 * index) ^ y);
  }
  memset(cb, 100 + index, sizeof cb);
  memset(cr, 160 - index, sizeof cr);

  const warpenc_frame frame = {.struct_size = sizeof frame,
                               .format = WARPENC_FORMAT_I420,
                               .width = kWidth,
                               .height = kHeight,
                               .planes = {luma, cb, cr},
                               .pitches = {kWidth, kWidth / 2, kWidth / 2},
                               .pts = index};
  check(warpenc_send_frame(encoder, &frame));
}

/* Writes the packets that are ready, or after the flush all that are left. Returns how many. */
static int write_packets(warpenc_encoder* encoder, FILE* file) {
  warpenc_packet packet = {.struct_size = sizeof packet};
  int count = 0;
  for (; check(warpenc_receive_packet(encoder, &packet)) == WARPENC_OK; ++count) {
    if (fwrite(packet.data, 1, packet.size, file) != packet.size) fail("cannot write the output");
  }
  return count;
}

int main(int argc, char** argv) {
  if (argc != 2) fail("usage: warpenc_sample_i420 OUTPUT.h264");
  FILE* file = fopen(argv[1], "wb");
  if (file == NULL) fail("cannot create the output");

  warpenc_encoder* encoder = open_encoder();
  int written = 0;
  for (int index = 0; index < kFrames; ++index) {
    send_frame(encoder, index);
    written += write_packets(encoder, file);
  }
  check(warpenc_flush(encoder));
  written += write_packets(encoder, file);
  warpenc_close(encoder);

  if (fclose(file) != 0) fail("cannot write the output");
  printf("wrote %d frames\n", written);
  return 0;
}
