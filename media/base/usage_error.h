// The failure that gives exit status 2. Any other exception gives 1.
#pragma once

#include <stdexcept>

namespace warpenc::cli {

class UsageError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

}  // namespace warpenc::cli
