#include "media/transcode/job.h"

namespace warpenc::media {

Settings Job::choices() const {
  Settings choices;
  for (const auto& [key, value] : settings) choices.set(key, value);
  if (pass_text) choices.set_pass_text(*pass_text);
  return choices;
}

std::string Job::setting_alone(const std::string& key) const {
  Settings alone;
  if (settings.contains(key)) alone.set(key, settings.at(key));
  return alone.value(key);
}

std::string Job::given(const std::string& key, const std::string& otherwise) const {
  return settings.contains(key) ? settings.at(key) : otherwise;
}

std::optional<int> Job::chosen_depth() const {
  return settings.contains("output-depth") ? std::optional(std::stoi(setting_alone("output-depth"))) : std::nullopt;
}

bool Job::is_lossless() const {
  return codec() == "h264" && (std::stod(given("qp", "1")) < 1 || std::stod(given("crf", "1")) < 1);
}

}  // namespace warpenc::media
