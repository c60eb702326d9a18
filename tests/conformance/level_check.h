// Holds a stream against the level that it declares. It reads only the bytes and FFmpeg's vectors, and has its own
// copy of the standards' tables.
#pragma once

#include <gtest/gtest.h>

#include "tests/support/encode.h"

namespace warpenc::test {

// The timestamps must count frames. A size or rate that the encoder warned of is let pass, as is a late picture.
testing::AssertionResult keeps_its_level(const Stream& stream, double fps, bool has_filler = false);

}  // namespace warpenc::test
