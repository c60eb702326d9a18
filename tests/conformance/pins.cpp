#include "tests/conformance/pins.h"

#include <cstdlib>
#include <fstream>
#include <map>

namespace warpenc::test {

std::string pinned(const std::string& file, const std::string& name, const std::string& now) {
  const std::string path = WARPENC_SOURCE_DIR "/tests/pins/" + file + ".txt";
  std::map<std::string, std::string> values;
  std::ifstream in(path);
  for (std::string key, value; std::getline(in, key, ':') && std::getline(in >> std::ws, value);) values[key] = value;
  const char* renewed = std::getenv("WARPENC_RENEW");
  if (renewed == nullptr || renewed != file) return values[name];
  values[name] = now;
  std::ofstream out(path);
  for (const auto& [key, value] : values) out << key << ": " << value << '\n';
  return now;
}

}  // namespace warpenc::test
