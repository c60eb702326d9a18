// Settings, in our dialect and in x264's. Each line is KEY=VALUE. A leading "+" sends it through the x264 call, and a
// leading "!" makes it a change of rate.
#include <cstdint>
#include <sstream>
#include <string>

#include "encoder/base/error.h"
#include "encoder/config/codec.h"
#include "encoder/settings/choices.h"
#include "tests/fuzz/target.h"

namespace warpenc::fuzz {

void run(const std::string& text) {
  const auto refusable = [](const auto& call) {
    try {
      call();
    } catch (const EncoderError& error) {
      if (error.status() != WARPENC_ERROR_SETTING) throw;
    }
  };
  settings::Choices choices;
  settings::Choices changes;
  choices.set("width", "64");
  choices.set("height", "48");
  std::istringstream lines(text);
  for (std::string line; std::getline(lines, line);) {
    const size_t equals = line.find('=');
    const std::string key = line.substr(0, equals);
    const std::string value = equals == std::string::npos ? "1" : line.substr(equals + 1);
    refusable([&] {
      if (key.starts_with('+')) return choices.set_as_x264(key.substr(1), value);
      key.starts_with('!') ? changes.set(key.substr(1), value) : choices.set(key, value);
    });
  }
  refusable([&] {
    const Config config = choices.resolve([](warpenc_log_level, const std::string&) {});
    config.codec->headers(config);
    choices.change_rate(changes);
  });
}

}  // namespace warpenc::fuzz
