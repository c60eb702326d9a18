#include "encoder/mpeg4/level.h"

#include <algorithm>
#include <optional>
#include <span>

#include "encoder/base/text.h"
#include "encoder/mpeg4/profile.h"

namespace warpenc::mpeg4 {
namespace {

constexpr int64_t kBufferUnit = 16384;

struct Level {
  int number;
  const char* name;
  int code;
  int macroblocks;
  int macroblock_rate;
  int kilobits;
  int buffer;
};

constexpr Level kSimpleLevels[] = {{10, "1", 1, 99, 1485, 64, 10},       {20, "2", 2, 396, 5940, 128, 40},
                                   {30, "3", 3, 396, 11880, 384, 40},    {40, "4a", 4, 1200, 36000, 4000, 80},
                                   {50, "5", 5, 1620, 40500, 8000, 112}, {60, "6", 6, 3600, 108000, 12000, 248}};
constexpr Level kAdvancedSimpleLevels[] = {{10, "1", 1, 99, 2970, 128, 10},    {20, "2", 2, 396, 5940, 384, 40},
                                           {30, "3", 3, 396, 11880, 768, 40},  {31, "3b", 7, 396, 11880, 1500, 65},
                                           {40, "4", 4, 792, 23760, 3000, 80}, {50, "5", 5, 1620, 48600, 8000, 112}};

std::span<const Level> levels_of(int profile) {
  return profile == Profile::kSimple ? kSimpleLevels : kAdvancedSimpleLevels;
}

const Level& level_of(const Config& config) {
  return *std::ranges::find(levels_of(config.profile), config.level, &Level::number);
}

std::optional<std::string> passed_limit(const Level& level, const Config& config) {
  const int64_t macroblocks = int64_t{config.mb_width()} * config.mb_height();
  const int64_t bitrate = std::max(config.rate.bitrate, config.rate.max_bitrate);
  if (macroblocks > level.macroblocks) {
    return formatted("{} macroblocks in a picture, and {}x{} has {}", level.macroblocks, config.width, config.height,
                     macroblocks);
  }
  if (macroblocks * config.fps.num > level.macroblock_rate * config.fps.den) {
    return formatted("{} macroblocks a second, and this has {}", level.macroblock_rate,
                     macroblocks * config.fps.num / config.fps.den);
  }
  if (bitrate > 1000 * int64_t{level.kilobits})
    return formatted("{} kb/s, and this has {}", level.kilobits, bitrate / 1000);
  if (config.rate.buffer > kBufferUnit * level.buffer) {
    return formatted("a buffer of {} kb, and this has {}", kBufferUnit * level.buffer / 1000,
                     config.rate.buffer / 1000);
  }
  return std::nullopt;
}

}  // namespace

void fit_to_level(Config& config, const Log& log) {
  const std::span<const Level> levels = levels_of(config.profile);
  const int lowest = config.level != 0 || config.rate.buffer > 0 ? config.level : levels.back().number;
  const Level& level = *std::find_if(levels.begin(), levels.end() - 1, [&](const Level& each) {
    return each.number >= lowest && !passed_limit(each, config);
  });
  if (const auto limit = passed_limit(level, config)) {
    log(WARPENC_LOG_WARNING,
        formatted("level {}, the profile's highest, allows {}: hardware players may refuse it", level.name, *limit));
  } else if (config.level != 0 && config.level != level.number) {
    const Level& asked = level_of(config);
    log(WARPENC_LOG_WARNING, formatted("level {} allows {}: using level {}", asked.name,
                                       passed_limit(asked, config).value_or(""), level.name));
  }
  config.level = level.number;
}

std::vector<LevelFacts> levels_from(const Config& config) {
  const Level& own = level_of(config);
  if (passed_limit(own, config)) return {{own.number, own.code, own.name}};
  std::vector<LevelFacts> levels;
  for (const Level& level : levels_of(config.profile)) {
    if (level.number < own.number) continue;
    levels.push_back({.number = level.number,
                      .code = level.code,
                      .name = level.name,
                      .bitrate = 1000.0 * level.kilobits,
                      .buffer = static_cast<double>(kBufferUnit * level.buffer),
                      .picture_seconds = 1.0 * config.mb_width() * config.mb_height() / level.macroblock_rate});
  }
  return levels;
}

bool is_level(int profile, int level) { return std::ranges::count(levels_of(profile), level, &Level::number) > 0; }

}  // namespace warpenc::mpeg4
