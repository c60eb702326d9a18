#include "encoder/h264/level.h"

#include <algorithm>
#include <array>
#include <optional>
#include <string>

#include "encoder/error.h"
#include "encoder/h264/group_planner.h"
#include "encoder/text.h"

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
constexpr int kHighestLevelForBuffer = 52;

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
int64_t bits_unit(const Config& config) { return config.profile == Profile::kHigh ? 1250 : 1000; }

// Clause A.3.1: no side is longer than the square root of 8 * MaxFS.
int longest_side(const Level& level) {
  int side = 0;
  while ((side + 1) * (side + 1) <= 8 * level.frame_mbs) ++side;
  return side;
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

Level raise_for_buffer(const Level& lowest, const Config& config) {
  int wanted = reorder_depth(config) + config.refs;
  if (config.refs <= kEverydayRefs) wanted = std::min(wanted, kEverydayBufferFrames);
  for (const Level& level : kLevels) {
    const bool candidate = level.idc >= lowest.idc && level.idc <= kHighestLevelForBuffer;
    if (candidate && buffer_frames(level, config) >= wanted) return level;
  }
  return lowest;
}

void warn_of_limits(const Level& chosen, const Config& config, const Log& log) {
  if (!log) return;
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
  const Level& level = config.level == 0 ? raise_for_buffer(lowest, config) : lowest;
  warn_of_limits(level, config, log);
  config.level = level.idc;

  // A hierarchy needs one frame more than it reorders; GroupPlanner says why.
  const int frames = buffer_frames(level, config);
  while (reorder_depth(config) >= frames) --config.bframes;
  config.refs = std::min(config.refs, frames);
}

bool is_level(int level_idc) { return std::ranges::find(kLevels, level_idc, &Level::idc) != kLevels.end(); }

int max_vertical_vector(int level_idc) { return find_level(level_idc).vertical_vector; }

int64_t max_bitrate(const Config& config) { return bits_unit(config) * find_level(config.level).bitrate; }

int max_buffer_frames(const Config& config) { return buffer_frames(find_level(config.level), config); }

}  // namespace warpenc::h264
