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

}  // namespace warpenc::media
