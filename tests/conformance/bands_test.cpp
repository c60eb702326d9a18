// Pictures that are wide enough for Settle's wavefront to be cut into bands.
#include <gtest/gtest.h>

#include "tests/support/backend.h"
#include "tests/support/ffmpeg_decoder.h"

namespace warpenc::test {
namespace {

WARPENC_BACKEND_SUITE(Bands, "check", "cuda");

// Without keyframes at the cuts, chains of intra macroblocks cross the bands. One thread takes them strictly in their
// order, and so fails if any comes before one that it waits for.
TEST_P(Bands, IntraChainsCrossThem) {
  const Clip clip{Content::kCuts, 720, 64, 8};
  for (const Options& kind :
       {Options{{"preset", "ultrafast"}, {"bframes", "1"}}, Options{{"preset", "slower"}, {"tune", "zerolatency"}},
        Options{{"tune", "zerolatency"}, {"intra-refresh", "on"}, {"keyint", "3"}}}) {
    const Options options = with(kind, {{"scenecut", "0"}});
    const Stream stream = encode(clip, with(options, {{"threads", "1"}}));
    EXPECT_TRUE(decodes_exactly(stream));
    EXPECT_TRUE(same_bytes(encode(clip, with(on_backend(options), {{"recon", "off"}})), stream));
  }
}

}  // namespace
}  // namespace warpenc::test
