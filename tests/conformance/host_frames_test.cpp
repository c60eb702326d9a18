// However a picture is handed over in host memory, the stream is the same.
#include <gtest/gtest.h>

#include <algorithm>
#include <deque>

#include "tests/conformance/loose_frame.h"
#include "tests/support/backend.h"
#include "tests/support/ffmpeg_decoder.h"

namespace warpenc::test {
namespace {

Stream encode_loose(const Clip& clip, Layout layout, const Options& options) {
  Recorder recorder(clip, options);
  for (int index = 0; index < clip.frames; ++index) {
    LooseFrame loose(clip.picture(index), layout, index);
    recorder.send(loose.frame);
    for (auto& buffer : loose.buffers) std::ranges::fill(buffer, 0);  // The encoder must have its copy by now.
  }
  return recorder.finish();
}

warpenc_frame borrow_and_fill(Encoder& encoder, const Clip& clip, int index) {
  const bool nv12 = index % 3 == 0;
  warpenc_frame frame = encoder.borrow(nv12 ? WARPENC_FORMAT_NV12 : WARPENC_FORMAT_I420);
  const Picture picture = clip.picture(index);
  std::ranges::copy(nv12 ? picture.nv12() : picture.samples, static_cast<uint8_t*>(frame.planes[0]));
  frame.pts = index;
  return frame;
}

WARPENC_BACKEND_SUITE(HostFrames, "cpu", "cuda");

TEST_P(HostFrames, PitchJunkAndOddAddresses) {
  const Clip clip{Content::kObjects, 780, 360, 3};
  const Stream stream = encode_loose(clip, {WARPENC_FORMAT_NV12, 832}, on_backend());
  EXPECT_TRUE(decodes_exactly(stream));
  EXPECT_TRUE(same_bytes(stream, encode(clip, on_backend())));
}

TEST_P(HostFrames, EachFormatTopDownAndBottomUp) {
  const Clip clip{Content::kSlowPan, 70, 38, 10};
  const Stream packed = encode(clip, on_backend());
  for (const warpenc_format format : {WARPENC_FORMAT_I420, WARPENC_FORMAT_NV12}) {
    for (const int pitch : {70, 75, 128, -70, -75}) {
      EXPECT_TRUE(same_bytes(encode_loose(clip, {format, pitch}, on_backend()), packed))
          << "format " << format << ", pitch " << pitch;
    }
  }
}

TEST_P(HostFrames, BorrowedWithAllLoansOut) {
  const Clip clip{Content::kObjects, 70, 38, 60};
  Recorder recorder(clip, on_backend());
  std::deque<warpenc_frame> loans;
  for (int sent = 0, filled = 0; sent < clip.frames; ++sent) {
    while (filled < clip.frames && std::ssize(loans) < recorder.stream().info.max_borrowed_frames) {
      loans.push_back(borrow_and_fill(recorder.encoder(), clip, filled++));
    }
    ASSERT_FALSE(loans.empty());
    recorder.send(loans.front());
    loans.pop_front();
  }
  EXPECT_TRUE(same_bytes(recorder.finish(), encode(clip, on_backend())));
}

TEST_P(HostFrames, CopiedWhileAllLoansAreOut) {
  const Clip clip{Content::kObjects, 70, 38, 20};
  Recorder recorder(clip, on_backend());
  for (int i = 0; i < recorder.stream().info.max_borrowed_frames; ++i) borrow_and_fill(recorder.encoder(), clip, i);
  for (int index = 0; index < clip.frames; ++index) recorder.send(clip.picture(index).frame(index));
  EXPECT_TRUE(same_bytes(recorder.finish(), encode(clip, on_backend())));
}

}  // namespace
}  // namespace warpenc::test
