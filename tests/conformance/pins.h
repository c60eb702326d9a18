// Values that are stored beside the tests, as lines of "NAME: VALUE" in a file under tests/pins/.
#pragma once

#include <string>

namespace warpenc::test {

// The stored value, or "" if there is none. If WARPENC_RENEW names the file, `now` is stored first.
std::string pinned(const std::string& file, const std::string& name, const std::string& now);

}  // namespace warpenc::test
