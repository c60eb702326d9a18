#include "tests/benchmark/landscape.h"

#include <algorithm>
#include <cmath>

namespace warpenc::bench {
namespace {

// From -1 to 1, and unrelated from one point to the next.
float white_noise(int x, int y, int seed) {
  uint32_t bits = x * 0x9e3779b1U + y * 0x85ebca77U + seed * 0xc2b2ae3dU;
  bits = (bits ^ bits >> 15) * 0x2c1b3c6dU;
  bits = (bits ^ bits >> 13) * 0x297a2d39U;
  return static_cast<float>(bits >> 16) / 32768 - 1;
}

float smooth_noise(float x, float y, int seed) {
  const int left = static_cast<int>(std::floor(x));
  const int top = static_cast<int>(std::floor(y));
  const auto blend = [](float from, float to, float t) { return from + (to - from) * t * t * (3 - 2 * t); };
  const auto row = [&](int at) {
    return blend(white_noise(left, at, seed), white_noise(left + 1, at, seed), x - left);
  };
  return blend(row(top), row(top + 1), y - top);
}

// Each octave is weaker than the last, as in photographs.
float texture(float x, float y, int octaves, int seed) {
  float sum = 0;
  float strength = 1;
  for (int octave = 0; octave < octaves; ++octave) {
    const float frequency = static_cast<float>(1 << octave) / 80;
    sum += strength * smooth_noise(x * frequency, y * frequency, seed * 8 + octave);
    strength *= 0.7F;
  }
  return sum;
}

// The departure from grey at a luma position.
float scene(float x, float y, float time, int component) {
  const int octaves = component == 0 ? 6 : 4;
  const float contrast = component == 0 ? 36 : 12;
  for (int ball = 0; ball < 2; ++ball) {
    const float dx = x - (ball == 0 ? 40 + 4.3F * time : 280 - 2.6F * time);
    const float dy = y - (70 + 60 * ball + 18 * std::sin(time / (5 + 3 * ball)));
    if (dx * dx + dy * dy < 28 * 28) return contrast * (texture(dx, dy, octaves, 3 + 3 * ball + component) - 0.8F);
  }
  const float zoom = 1 - 0.0015F * time;
  const float u = x * zoom + 1.37F * time;
  const float v = y * zoom + 0.29F * time;
  if (v < 60 + 25 * texture(u, 0, 3, 9)) return contrast * (1.6F - v / 100 + 0.2F * texture(u, v, 2, 10 + component));
  return contrast * texture(u, v, octaves, component);
}

void draw_plane(const Clip& clip, int frame, int component, std::vector<uint8_t>& samples) {
  const int step = component == 0 ? 1 : 2;
  for (int y = 0; y < clip.height; y += step) {
    for (int x = 0; x < clip.width; x += step) {
      const float value = 128 + scene(x, y, frame, component) + 1.5F * white_noise(x, y, 3 * frame + component);
      samples.push_back(static_cast<uint8_t>(std::clamp(value, 16.0F, 235.0F)));
    }
  }
}

}  // namespace

Clip make_landscape(int width, int height, int frames) {
  Clip clip;
  clip.width = width;
  clip.height = height;
  const auto samples = std::make_shared<std::vector<uint8_t>>();
  for (int plane = 0; plane < 3 * frames; ++plane) draw_plane(clip, plane / 3, plane % 3, *samples);
  for (int frame = 0; frame < frames; ++frame) clip.frames.push_back(samples->data() + frame * clip.frame_bytes());
  clip.storage = samples;
  return clip;
}

}  // namespace warpenc::bench
