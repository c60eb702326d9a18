#include "encoder/h264/level.h"

#include <algorithm>
#include <array>
#include <optional>
#include <string>

#include "encoder/base/error.h"
#include "encoder/base/text.h"
#include "encoder/h264/group_planner.h"
#include "encoder/h264/profile.h"

namespace warpenc::h264 {
namespace {

struct Level {
  int idc;
  int mb_rate;          // MaxMBPS
  int frame_mbs;        // MaxFS
  int buffer_mbs;       // MaxDpbMbs
  int bitrate;          // MaxBR
  int coded_buffer;     // MaxCPB
  int vertical_vector;  // MaxVmvR
};

// Table A-1.
constexpr std::array<Level, 19> kLevels = {{
    {10, 1485, 99, 396, 64, 175, 64},
    {11, 3000, 396, 900, 192, 500, 128},
    {12, 6000, 396, 2376, 384, 1000, 128},
    {13, 11880, 396, 2376, 768, 2000, 128},
    {20, 11880, 396, 2376, 2000, 2000, 128},
    {21, 19800, 792, 4752, 4000, 4000, 256},
    {22, 20250, 1620, 8100, 4000, 4000, 256},
    {30, 40500, 1620, 8100, 10000, 10000, 256},
    {31, 108000, 3600, 18000, 14000, 14000, 512},
    {32, 216000, 5120, 20480, 20000, 20000, 512},
    {40, 245760, 8192, 32768, 20000, 25000, 512},
    {41, 245760, 8192, 32768, 50000, 62500, 512},
    {42, 522240, 8704, 34816, 50000, 62500, 512},
    {50, 589824, 22080, 110400, 135000, 135000, 512},
    {51, 983040, 36864, 184320, 240000, 240000, 512},
    {52, 2073600, 36864, 184320, 240000, 240000, 512},
    {60, 4177920, 139264, 696320, 240000, 240000, 8192},
    {61, 8355840, 139264, 696320, 480000, 480000, 8192},
    {62, 16711680, 139264, 696320, 800000, 800000, 8192},
}};

// What x264's medium preset needs. Asking for no more keeps everyday output playing wherever that preset's does.
constexpr int kEverydayBufferFrames = 4;
constexpr int kEverydayRefs = 3;

// Few hardware decoders go further, which is too high a price for more references.
constexpr int kHighestCommonLevel = 52;

// Only a buffer bounds a stream's bitrate. Without one, the level has room for this many times an average bitrate.
constexpr double kPeakOverAverage = 1.5;
// Under a constant quality, it has room for this many bits a pixel, which is level 4.1 for 1080p at 30 frames/s, and
// twice that for each 6 that the CRF or QP lies below this one. Small pictures take more for each pixel, but every
// decoder has the least level.
constexpr double kRoomyPixelBits = 0.4;
constexpr int kRoomyQp = 18;
constexpr double kLosslessPixelBits = 6;
constexpr int kLeastRoomyLevel = 31;
constexpr int kRoomiestBitrate = 240000;  // More takes level 6.1.

const Level& find_level(int level_idc) {
  for (const Level& level : kLevels) {
    if (level.idc == level_idc) return level;
  }
  throw EncoderError(WARPENC_ERROR_SETTING, formatted("H.264 has no level with level_idc {}", level_idc));
}

std::string name_of(const Level& level) { return formatted("{}.{}", level.idc / 10, level.idc % 10); }

int frame_mbs(const Config& config) { return config.mb_width() * config.mb_height(); }

int buffer_frames(const Level& level, const Config& config) {
  return std::clamp(level.buffer_mbs / frame_mbs(config), 1, 16);
}

// cpbBrVclFactor, Table A-2.
int64_t bits_unit(const Config& config) {
  if (config.profile > Profile::kHigh) return config.profile == Profile::kHigh10 ? 3000 : 4000;
  return config.profile == Profile::kHigh ? 1250 : 1000;
}

// Clause A.3.1: no side is longer than the square root of 8 * MaxFS.
int longest_side(const Level& level) {
  int side = 0;
  while ((side + 1) * (side + 1) <= 8 * level.frame_mbs) ++side;
  return side;
}

// 1 / fR, clause A.3.1.
int most_frames_a_second(const Level& level) { return level.idc < 60 ? 172 : 300; }

// MinCR, Table A-1. The profiles above High have no such limit (clause A.3.3).
int least_compression(const Level& level) { return level.idc >= 31 && level.idc <= 40 ? 4 : 2; }

// Clause A.3.3 allows a slice for every SliceRate macroblocks (Table A-4) that a decoder has time for, which is never
// less than a picture's. Baseline and the levels below 3 have no such limit.
std::optional<int> slice_rate(const Level& level, const Config& config) {
  if (config.profile == Profile::kBaseline || level.idc < 30) return std::nullopt;
  return level.idc == 30 ? 22 : level.idc <= 40 ? 60 : 24;
}

int max_slices(const Level& level, const Config& config) {
  return std::clamp(frame_mbs(config) / slice_rate(level, config).value_or(1), 1, config.mb_height());
}

// Clause A.3.3: in the profiles above High, a slice of a large picture may have a quarter of MaxFS.
int min_slices(const Level& level, const Config& config) {
  if (config.profile <= Profile::kHigh || level.idc >= 60 || frame_mbs(config) <= 1620) return 1;
  return divide_up(config.mb_height(), level.frame_mbs / 4 / config.mb_width());
}

// Describes the first of the level's limits that the size or the rates pass.
std::optional<std::string> passed_limit(const Level& level, const Config& config) {
  const int mbs = frame_mbs(config);
  if (mbs > level.frame_mbs) {
    return formatted("a frame size of {} macroblocks, and {}x{} has {}", level.frame_mbs, config.width, config.height,
                     mbs);
  }
  if (const int side = std::max(config.mb_width(), config.mb_height()); side > longest_side(level)) {
    return formatted("a frame side of {} macroblocks, and {}x{} has one of {}", longest_side(level), config.width,
                     config.height, side);
  }
  const int64_t mb_rate = (mbs * config.fps.num + config.fps.den - 1) / config.fps.den;
  if (mb_rate > level.mb_rate) {
    return formatted("a macroblock rate of {} a second, and {}x{} at {}/{} frames/s needs {}", level.mb_rate,
                     config.width, config.height, config.fps.num, config.fps.den, mb_rate);
  }
  if (config.fps.num > most_frames_a_second(level) * config.fps.den) {
    return formatted("{} frames a second, and {}/{} are asked for", most_frames_a_second(level), config.fps.num,
                     config.fps.den);
  }
  const int64_t unit = bits_unit(config);
  if (const int64_t bitrate = std::max(config.rate.bitrate, config.rate.max_bitrate); bitrate > unit * level.bitrate) {
    return formatted("a bitrate of {} kb/s, and {} is asked for", unit * level.bitrate / 1000, bitrate / 1000);
  }
  if (config.rate.buffer > unit * level.coded_buffer) {
    return formatted("a buffer of {} kb, and {} is asked for", unit * level.coded_buffer / 1000,
                     config.rate.buffer / 1000);
  }
  return std::nullopt;
}

// The lowest level from `config.level` up that allows the size and the rate, or else the highest.
const Level& level_for_size_and_rate(const Config& config) {
  for (const Level& level : kLevels) {
    if (level.idc >= config.level && !passed_limit(level, config)) return level;
  }
  return kLevels.back();
}

// In the units of MaxBR.
double wanted_room(const Config& config) {
  const Rate& rate = config.rate;
  if (rate.bitrate > 0)
    return kPeakOverAverage * static_cast<double>(rate.bitrate) / static_cast<double>(bits_unit(config));
  const int doublings = std::max(kRoomyQp + 5 - rate.qp.value_or(rate.crf_q8 / 256), 0) / 6;
  const double bits = config.lossless ? kLosslessPixelBits * config.depth / 8 : kRoomyPixelBits * (1 << doublings);
  const double unit = config.profile > Profile::kHigh ? static_cast<double>(bits_unit(config)) : 1000;
  return bits * config.width * config.height / config.frame_seconds() / unit;
}

Level raise_for_room(const Level& lowest, const Config& config) {
  if (config.rate.buffer > 0) return lowest;
  const int least = std::max(lowest.idc, config.rate.bitrate > 0 ? 0 : kLeastRoomyLevel);
  const Level* roomy = std::ranges::find_if(kLevels, [&](const Level& level) {
    return level.idc >= least && (level.bitrate >= wanted_room(config) || level.bitrate >= kRoomiestBitrate);
  });
  // Some higher levels allow fewer slices, and room is not worth that.
  while (max_slices(*roomy, config) < std::min(config.slices, max_slices(lowest, config))) --roomy;
  return *roomy;
}

Level raise_for_buffer(const Level& lowest, const Config& config) {
  int wanted = reorder_depth(config) + config.refs;
  if (config.refs <= kEverydayRefs) wanted = std::min(wanted, kEverydayBufferFrames);
  for (const Level& level : kLevels) {
    const bool candidate = level.idc >= lowest.idc && level.idc <= kHighestCommonLevel;
    if (candidate && buffer_frames(level, config) >= wanted) return level;
  }
  return lowest;
}

// Slices cost bits, and what plays these profiles at all takes the high levels too.
Level raise_for_slices(const Level& lowest, const Config& config) {
  const Level* level = std::ranges::find_if(
      kLevels, [&](const Level& each) { return each.idc >= lowest.idc && min_slices(each, config) <= config.slices; });
  return level->idc <= kHighestCommonLevel ? *level : lowest;
}

// The size is a promise, and the number of slices follows from it.
void warn_of_small_slices(const Level& level, const Config& config, const Log& log) {
  const std::optional<int> rate = slice_rate(level, config);
  if (!rate || config.slice_max_size == 0) return;
  const int64_t needed = std::max(config.rate.bitrate, config.rate.max_bitrate) / 8 / config.slice_max_size;
  if (needed <= level.mb_rate / *rate) return;
  log(WARPENC_LOG_WARNING, formatted("level {} allows {} slices a second, and slice-max-size {} needs {} or more at "
                                     "this bitrate: for a strict decoder, raise the size or the level",
                                     name_of(level), level.mb_rate / *rate, config.slice_max_size, needed));
}

void warn_of_limits(const Level& chosen, const Config& config, const Log& log) {
  if (!log) return;
  warn_of_small_slices(chosen, config, log);
  if (const auto limit = passed_limit(chosen, config)) {
    log(WARPENC_LOG_WARNING,
        formatted("level {}, the highest, allows {}: some decoders may not keep up", name_of(chosen), *limit));
  } else if (config.level != 0) {
    const Level& asked = find_level(config.level);
    if (const auto reason = passed_limit(asked, config)) {
      log(WARPENC_LOG_WARNING,
          formatted("level {} allows {}: using level {}", name_of(asked), *reason, name_of(chosen)));
    }
  }
}

}  // namespace

void fit_to_level(Config& config, const Log& log) {
  if (config.level != 0) find_level(config.level);
  const Level& lowest = level_for_size_and_rate(config);
  const Level level =
      config.level == 0 ? raise_for_slices(raise_for_buffer(raise_for_room(lowest, config), config), config) : lowest;
  warn_of_limits(level, config, log);
  config.level = level.idc;

  // A hierarchy needs one frame more than it reorders; GroupPlanner says why.
  const int frames = buffer_frames(level, config);
  while (reorder_depth(config) >= frames) --config.bframes;
  config.refs = std::min(config.refs, frames);
  config.slices = std::max(std::min(config.slices, max_slices(level, config)), min_slices(level, config));
  const bool must_be_fixed = config.slice_max_size > 0 || min_slices(level, config) > 1;
  config.most_slices = must_be_fixed ? 0 : std::min(config.most_slices, max_slices(level, config));
}

std::vector<LevelFacts> levels_from(const Config& config) {
  const Level& own = find_level(config.level);
  if (passed_limit(own, config)) return {{own.idc, own.idc, name_of(own)}};
  constexpr double kRawMbBits = 8 * 384;
  std::vector<LevelFacts> levels;
  for (const Level& level : kLevels) {
    if (level.idc < own.idc || std::max(config.slices, config.most_slices) > max_slices(level, config)) continue;
    const double seconds = std::max(1.0 * frame_mbs(config) / level.mb_rate, 1.0 / most_frames_a_second(level));
    const double picture_rate =
        config.profile > Profile::kHigh ? LevelFacts::kNoLimit : kRawMbBits * level.mb_rate / least_compression(level);
    levels.push_back({.number = level.idc,
                      .code = level.idc,
                      .name = name_of(level),
                      .bitrate = static_cast<double>(bits_unit(config) * level.bitrate),
                      .buffer = static_cast<double>(bits_unit(config) * level.coded_buffer),
                      .picture_seconds = seconds,
                      .first_bits = picture_rate * seconds,
                      .picture_rate = picture_rate});
  }
  return levels;
}

bool is_level(int level_idc) { return std::ranges::find(kLevels, level_idc, &Level::idc) != kLevels.end(); }

int max_vertical_vector(int level_idc) { return find_level(level_idc).vertical_vector; }

int max_buffer_frames(const Config& config) { return buffer_frames(find_level(config.level), config); }

}  // namespace warpenc::h264
