#include "encoder/settings/conflicts.h"

#include <utility>

#include "encoder/input/rgb_matrix.h"

namespace warpenc::settings {
namespace {

using Remedy = Conflict::Remedy;

Conflict contradiction(const char* key, const char* other, std::optional<Remedy> remedy = {}) {
  return {Conflict::Kind::kContradiction, key, other, std::move(remedy)};
}

Conflict lack(const char* key, const char* what, std::optional<Remedy> remedy = {}) {
  return {Conflict::Kind::kLack, key, what, std::move(remedy)};
}

std::optional<Conflict> of_colour(const ValueMap& values, const Config& config) {
  if (!config.rgb) return std::nullopt;
  if (!rgb_matrix(config)) return contradiction("rgb", "colormatrix");
  if (config.colour.chroma_location.value_or(0) != 0) return contradiction("rgb", "chromaloc");
  if (values.contains("input-color")) return contradiction("rgb", "input-color");
  return std::nullopt;
}

std::optional<Conflict> of_depth(const ValueMap& /*values*/, const Config& config) {
  for (const auto& [key, qp] : {std::pair{"qp", config.rate.qp.value_or(0)}, {"qpmin", config.rate.min_qp}}) {
    if (qp > kMaxQp)
      return lack(key, "output-depth 10: at 8 bits, use 0 to 51", Remedy{key, "that is the highest", "51"});
  }
  return std::nullopt;
}

std::optional<Conflict> of_lossless(const ValueMap& values, const Config& config) {
  if (!config.lossless) return std::nullopt;
  const Rate& rate = config.rate;
  for (const auto& [key, loses] : {std::pair{"vbv-maxrate", rate.max_bitrate > 0},
                                   {"vbv-bufsize", rate.buffer > 0},
                                   {"qpmin", rate.min_qp + config.qp_offset() > kMinQp},
                                   {"temporal-filter", config.temporal_filter}}) {
    if (loses && values.contains(key))
      return contradiction(rate.qp ? "qp" : "crf", key, Remedy{key, "coding is lossless"});
  }
  return std::nullopt;
}

std::optional<Conflict> of_quality(const ValueMap& values, const Config& config) {
  const Rate& rate = config.rate;
  if (values.contains("crf") && rate.qp) return contradiction("crf", "qp");
  if (const char* key = rate.qp ? "qp" : "crf"; values.contains(key)) {
    if (config.reads_pass) return contradiction(key, "pass", Remedy{key, "a second pass needs a bitrate"});
    if (rate.bitrate > 0) return contradiction(key, "bitrate", Remedy{"bitrate", "crf or qp sets the quality"});
  }
  if (rate.qp && !config.lossless) {
    for (const auto& [key, interferes] : {std::pair{"vbv-maxrate", rate.max_bitrate > 0},
                                          {"vbv-bufsize", rate.buffer > 0},
                                          {"qpmin", rate.qp < rate.min_qp},
                                          {"qpmax", rate.qp > rate.max_qp}}) {
      if (interferes) return contradiction("qp", key, Remedy{key, "qp is constant"});
    }
  }
  if (rate.min_qp > rate.max_qp) {
    return contradiction("qpmin", "qpmax",
                         Remedy{"qpmin", "that is qpmax", std::to_string(rate.max_qp + config.qp_offset())});
  }
  if (config.reads_pass && rate.bitrate == 0) return lack("pass", "bitrate");
  return std::nullopt;
}

std::optional<Conflict> of_buffer(const ValueMap& values, const Config& config) {
  const Rate& rate = config.rate;
  if (rate.buffer > 0 && rate.max_bitrate + rate.bitrate == 0) {
    return lack("vbv-bufsize", "vbv-maxrate or bitrate", Remedy{"vbv-bufsize", "no rate fills it"});
  }
  if (rate.max_bitrate > 0 && rate.bitrate > rate.max_bitrate) {
    return contradiction("bitrate", "vbv-maxrate", Remedy{"bitrate", "that is vbv-maxrate", values.at("vbv-maxrate")});
  }
  const bool is_cbr = config.hrd == Hrd::kCbr;
  if (is_cbr && values.contains("filler") && !config.filler) {
    return contradiction("nal-hrd", "filler", Remedy{"filler", "nal-hrd is cbr"});
  }
  if (rate.buffer + rate.max_bitrate == 0 && (config.filler || config.hrd != Hrd::kNone)) {
    const char* key = config.hrd != Hrd::kNone ? "nal-hrd" : "filler";
    return lack(key, "vbv-maxrate and vbv-bufsize", Remedy{key, "no buffer is set"});
  }
  if (is_cbr && (rate.bitrate == 0 || rate.bitrate < rate.max_bitrate)) {
    const Remedy variable{"nal-hrd", "the bitrate is not vbv-maxrate", "vbr"};
    if (values.contains("crf")) return contradiction("crf", "nal-hrd", variable);
    return lack("nal-hrd", "a bitrate equal to vbv-maxrate", variable);
  }
  return std::nullopt;
}

std::optional<Conflict> of_structure(const ValueMap& values, const Config& config) {
  for (const auto& [key, is_on] : {std::pair{"bframes", config.bframes > 0}, {"ref", config.refs > 1}}) {
    if (config.intra_refresh && is_on) return contradiction("intra-refresh", key, Remedy{key, "intra-refresh is on"});
  }
  // The tune promises each frame's packet at once, which no later key may take back.
  for (const auto& [key, is_on] : {std::pair{"bframes", config.bframes > 0},
                                   {"rc-lookahead", config.lookahead > 0},
                                   {"mbtree", config.propagate},
                                   {"temporal-filter", config.temporal_filter}}) {
    if (config.zero_latency && is_on && values.contains(key)) return contradiction("tune", key, Remedy{"tune", ""});
  }
  return std::nullopt;
}

}  // namespace

std::optional<Conflict> first_conflict(const ValueMap& values, const Config& config) {
  for (const auto find : {of_colour, of_depth, of_lossless, of_quality, of_buffer, of_structure}) {
    if (std::optional<Conflict> conflict = find(values, config)) return conflict;
  }
  return std::nullopt;
}

}  // namespace warpenc::settings
