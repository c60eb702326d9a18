#include "tests/support/clip.h"

#include <algorithm>
#include <array>
#include <cstdlib>
#include <functional>

#include "tests/support/random.h"

namespace warpenc::test {
namespace {

// The value of a plane at a position in luma samples.
using Painter = std::function<int(int plane, int x, int y)>;

constexpr int kSubsteps = 16;  // Motion is in sixteenths of a sample, finer than the codec's.
constexpr int kGrey = 128;

int wrap(int value, int period) { return (value % period + period) % period; }

// Random values on a grid of 2^shift substeps, blended in between.
int smooth_noise(uint32_t seed, int x, int y, int shift) {
  const int size = 1 << shift;
  const int right = x & (size - 1);
  const int down = y & (size - 1);
  const auto corner = [&](int dx, int dy) {
    return static_cast<int>(hash(seed, (x >> shift) + dx, (y >> shift) + dy) & 255);
  };
  const int top = corner(0, 0) * (size - right) + corner(1, 0) * right;
  const int bottom = corner(0, 1) * (size - right) + corner(1, 1) * right;
  return (top * (size - down) + bottom * down) >> (2 * shift);
}

// Detail at 32, 8 and 2 samples, so that every level of a search pyramid has something to follow.
int texture(uint32_t seed, int x, int y) {
  return (4 * smooth_noise(seed, x, y, 9) + 3 * smooth_noise(seed, x, y, 7) + smooth_noise(seed, x, y, 5)) / 8;
}

Painter pan(const Clip& clip, int index, int slowest, int fastest) {
  Random random(clip.seed);
  const int sign = random.pick({-1, 1});
  const int dx = index * sign * random.between(slowest, fastest);
  const int dy = index * random.between(-fastest / 2, fastest / 2);
  return [=](int plane, int x, int y) { return texture(clip.seed + plane, x * kSubsteps + dx, y * kSubsteps + dy); };
}

Painter slow_pan(const Clip& clip, int index) { return pan(clip, index, 3, 40); }

Painter fast_pan(const Clip& clip, int index) { return pan(clip, index, 20 * kSubsteps, 40 * kSubsteps); }

Painter objects(const Clip& clip, int index) {
  struct Box {
    int x, y, width, height;
    uint32_t seed;
  };
  const int width = clip.width * kSubsteps;
  const int height = clip.height * kSubsteps;
  Random random(clip.seed);
  const auto travel = [&](int extent) {
    const int start = random.between(0, extent);
    return start + index * random.between(-6 * kSubsteps, 6 * kSubsteps);
  };
  std::array<Box, 5> boxes{};
  for (Box& box : boxes) {
    box = {travel(width), travel(height), random.between(width / 8, width / 2), random.between(height / 8, height / 2),
           static_cast<uint32_t>(random.between(0, 1 << 20))};
  }
  return [=](int plane, int x, int y) {
    for (const Box& box : boxes) {
      const int u = wrap(x * kSubsteps - box.x, width);
      const int v = wrap(y * kSubsteps - box.y, height);
      if (u < box.width && v < box.height) return smooth_noise(box.seed + plane, u, v, 5 + box.seed % 3);
    }
    return 96 + smooth_noise(clip.seed + plane, x * kSubsteps, y * kSubsteps, 10) / 4;
  };
}

Painter noise(const Clip& clip, int index) {
  return [=](int plane, int x, int y) { return static_cast<int>(hash(hash(clip.seed, index, plane), x, y) & 255); };
}

// Never 128, which is what intra prediction gives for nothing.
Painter flat(const Clip& clip, int /*index*/) {
  return [grey = 60 + static_cast<int>(clip.seed % 60)](int plane, int, int) { return plane == 0 ? grey : kGrey; };
}

Painter checkerboard(const Clip& clip, int index) {
  return [=](int plane, int x, int y) {
    const int square = static_cast<int>(1 + clip.seed % 8) * (plane == 0 ? 1 : 2);
    return (x / square + y / square + index) % 2 * 255;
  };
}

Painter text(const Clip& clip, int index) {
  const int scroll = 3 * (index / 8 * 4 + std::min(index % 8, 4));
  return [=](int plane, int x, int y) {
    if (plane != 0) return kGrey;
    y += scroll;
    const int letter = static_cast<int>(hash(clip.seed, x / 7, y / 11) % 32);
    const bool in_glyph = letter < 26 && x % 7 < 5 && y % 11 < 8;
    return in_glyph && hash(letter, x % 7, y % 11 / 2) % 2 == 0 ? 16 : 235;
  };
}

Painter fade(const Clip& clip, int index) {
  return [=, scene = slow_pan(clip, index)](int plane, int x, int y) {
    const int black = plane == 0 ? 16 : kGrey;
    return black + (scene(plane, x, y) - black) * (clip.frames - index) / clip.frames;
  };
}

Painter numbered(const Clip& clip, int index) {
  return [=](int plane, int x, int y) {
    if (plane != 0) return kGrey;
    const int bit = y * 4 / clip.height * 4 + x * 4 / clip.width;
    return (index >> bit & 1) != 0 ? 220 : 36;
  };
}

Painter cuts(const Clip& clip, int index);

struct Kind {
  const char* name;
  Painter (*painter)(const Clip& clip, int index);
};

constexpr std::array<Kind, kContentCount> kKinds{{{"slow pan", slow_pan},
                                                  {"fast pan", fast_pan},
                                                  {"objects", objects},
                                                  {"noise", noise},
                                                  {"flat", flat},
                                                  {"checkerboard", checkerboard},
                                                  {"text", text},
                                                  {"fade", fade},
                                                  {"cuts", cuts},
                                                  {"numbered", numbered}}};

Painter cuts(const Clip& clip, int index) {
  Clip scene = clip;
  scene.seed = hash(clip.seed, index / static_cast<int>(2 + clip.seed % 4), 0);
  return kKinds[scene.seed % static_cast<int>(Content::kCuts)].painter(scene, index);
}

}  // namespace

Picture Clip::picture(int index) const {
  const Painter paint = kKinds[static_cast<int>(content)].painter(*this, index);
  Picture result(width, height, depth);
  for (int plane = 0; plane < 3; ++plane) {
    const int step = plane == 0 ? 1 : 2;
    for (int y = 0; y < result.plane_height(plane); ++y) {
      for (int x = 0; x < result.plane_width(plane); ++x) {
        const auto value = static_cast<uint8_t>(paint(plane, x * step, y * step));
        result.set(plane, x, y, depth == 8 ? value : 4 * value + (value == 0 ? 0 : 3 - (255 - value) % 4));
      }
    }
  }
  return result;
}

std::vector<Picture> Clip::pictures() const {
  std::vector<Picture> all;
  all.reserve(frames);
  for (int index = 0; index < frames; ++index) all.push_back(picture(index));
  return all;
}

std::vector<Picture> Clip::scrolled_by(int lines) const {
  const Picture page = Clip{content, width, height + std::abs(lines) * frames, 1, seed}.picture(0);
  const std::array pitches{width, width / 2, width / 2};
  std::vector<Picture> all;
  for (int index = 0; index < frames; ++index) {
    const int top = lines * (lines < 0 ? index - frames : index);
    const std::array planes{page.row(0, top), page.row(1, top / 2), page.row(2, top / 2)};
    all.push_back(copy_picture(width, height, planes.data(), pitches.data()));
  }
  return all;
}

std::ostream& operator<<(std::ostream& out, const Clip& clip) {
  return out << kKinds[static_cast<int>(clip.content)].name << ", " << clip.width << "x" << clip.height << ", "
             << clip.frames << " frames, seed " << clip.seed << ", " << clip.depth << " bits";
}

int read_number(const Picture& picture) {
  int number = 0;
  for (int bit = 0; bit < 16; ++bit) {
    const int x = (bit % 4 * 2 + 1) * picture.width / 8;
    const int y = (bit / 4 * 2 + 1) * picture.height / 8;
    if (picture.row(0, y)[x] >= kGrey) number |= 1 << bit;
  }
  return number;
}

}  // namespace warpenc::test
