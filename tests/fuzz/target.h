// libFuzzer's entry. Each source file beside this is a program, and includes it once.
#pragma once

#include <cstdint>
#include <string>

namespace warpenc::fuzz {

// Anything that it throws is a finding.
void run(const std::string& text);

}  // namespace warpenc::fuzz

// NOLINTNEXTLINE(misc-definitions-in-headers)
extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  warpenc::fuzz::run({data, data + size});
  return 0;
}
