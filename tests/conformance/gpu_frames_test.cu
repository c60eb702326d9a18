// Frames in GPU memory give the stream that the same frames give from the host.
#include <cuda_runtime.h>
#include <gtest/gtest.h>

#include <array>
#include <future>
#include <memory>
#include <type_traits>

#include "tests/conformance/colour_patches.h"
#include "tests/conformance/loose_frame.h"
#include "tests/support/backend.h"
#include "tests/support/gpu_memory.cuh"

namespace warpenc::test {
namespace {

// Fills the frame late, so that an encoder that does not wait for the stream reads the previous contents.
__global__ void copy_late(uint8_t* target, const uint8_t* source, size_t size) {
  constexpr long long kDelayCycles = 2'000'000;
  for (const long long start = clock64(); clock64() - start < kDelayCycles;) continue;
  for (size_t i = threadIdx.x; i < size; i += blockDim.x) target[i] = source[i];
}

// One set of planes serves every frame, and is wiped on the stream straight after each is sent.
Stream encode_from_gpu(const Clip& clip, Layout layout, cudaStream_t stream) {
  const size_t capacity = size_t{1} * std::abs(layout.luma_pitch) * clip.height + 1;
  const std::array planes{allocate(capacity), allocate(capacity), allocate(capacity)};
  const std::array staged{allocate(capacity), allocate(capacity), allocate(capacity)};
  Recorder recorder(clip, {{"device", "cuda"}});
  for (int index = 0; index < clip.frames; ++index) {
    const LooseFrame loose(clip.picture(index), layout, index);
    warpenc_frame frame = loose.frame;
    frame.memory = WARPENC_MEMORY_CUDA;
    frame.cuda_stream = stream;
    for (size_t i = 0; i < loose.buffers.size(); ++i) {
      const std::vector<uint8_t>& buffer = loose.buffers[i];
      check(cudaMemcpyAsync(staged[i].get(), buffer.data(), buffer.size(), cudaMemcpyHostToDevice, stream));
      copy_late<<<1, 256, 0, stream>>>(planes[i].get(), staged[i].get(), buffer.size());
      check(cudaGetLastError());
      frame.planes[i] = planes[i].get() + (static_cast<uint8_t*>(frame.planes[i]) - buffer.data());
    }
    recorder.send(frame);
    for (const DeviceBuffer& plane : planes) check(cudaMemsetAsync(plane.get(), 0, capacity, stream));
  }
  return recorder.finish();
}

WARPENC_BACKEND_SUITE(GpuFrames, "cuda");

TEST_P(GpuFrames, EachFormatAndPitchOnASideStream) {
  cudaStream_t created = nullptr;
  check(cudaStreamCreateWithFlags(&created, cudaStreamNonBlocking));
  const std::unique_ptr<std::remove_pointer_t<cudaStream_t>, cudaError_t (*)(cudaStream_t)> stream(created,
                                                                                                   cudaStreamDestroy);
  const Clip clip{Content::kObjects, 150, 86, 20};
  const Stream from_host = encode(clip, on_backend());
  for (const warpenc_format format : {WARPENC_FORMAT_I420, WARPENC_FORMAT_NV12}) {
    for (const int pitch : {150, 155, 256, -155}) {
      EXPECT_TRUE(same_bytes(encode_from_gpu(clip, {format, pitch}, stream.get()), from_host))
          << "format " << format << ", pitch " << pitch;
    }
  }
}

__global__ void wait_for(const volatile int* go) {
  while (*go == 0) continue;
}

TEST_P(GpuFrames, ACallersStreamThatIsHeldUpHoldsUpNoOtherEncoder) {
  const Clip clip{Content::kObjects, 128, 64, 20};
  const Options options = on_backend({{"recon", "off"}, {"bframes", "0"}, {"rc-lookahead", "0"}});
  const Stream alone = encode(clip, options);  // It also loads the kernels, which would wait for the one that spins.
  const DeviceBuffer samples = allocate(clip.picture(0).samples.size());
  check(cudaMemset(samples.get(), 0, clip.picture(0).samples.size()));
  int* go = nullptr;
  cudaStream_t stream = nullptr;
  check(cudaMallocHost(&go, sizeof *go));
  check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
  {
    Recorder held_up(clip, options);
    *go = 0;
    wait_for<<<1, 1, 0, stream>>>(go);
    for (int index = 0; index < 4; ++index) {
      warpenc_frame frame = clip.picture(index).frame(index);
      frame.memory = WARPENC_MEMORY_CUDA;
      frame.cuda_stream = stream;
      frame.planes[0] = frame.planes[1] = frame.planes[2] = samples.get();
      held_up.send(frame);
    }
    std::future<Stream> beside = std::async(std::launch::async, [&] { return encode(clip, options); });
    EXPECT_EQ(beside.wait_for(std::chrono::seconds(20)), std::future_status::ready);
    *go = 1;
    EXPECT_TRUE(same_bytes(beside.get(), alone));
    EXPECT_EQ(held_up.finish().packets.size(), 4);
  }
  check(cudaStreamDestroy(stream));
  check(cudaFreeHost(go));
}

TEST_P(GpuFrames, TenBitsAreToneMappedWhereTheyLie) {
  constexpr int kWidth = 70;
  constexpr int kHeight = 38;
  const Options hdr{{"input-color", "bt2020:smpte2084:bt2020nc:tv"}};
  for (const warpenc_format format : {WARPENC_FORMAT_I010, WARPENC_FORMAT_P010}) {
    const PaintedFrame painted(format, kWidth, kHeight,
                               [](int plane, int x, int y) { return 40 * plane + x + 1.75 * y; });
    warpenc_frame frame = painted.frame;
    frame.memory = WARPENC_MEMORY_CUDA;
    std::vector<DeviceBuffer> planes;
    for (int plane = 0; frame.planes[plane] != nullptr; ++plane) {
      const size_t size = frame.pitches[plane] * (plane == 0 ? kHeight : kHeight / 2);
      frame.planes[plane] = planes.emplace_back(allocate(size)).get();
      check(cudaMemcpy(frame.planes[plane], painted.frame.planes[plane], size, cudaMemcpyHostToDevice));
    }
    EXPECT_TRUE(same_bytes(encode_finely({frame}, on_backend(hdr)), encode_finely({painted.frame}, hdr))) << format;
  }
}

TEST_P(GpuFrames, AFrameOnTheDefaultStreamGivesTheSameBytes) {
  const Clip clip{Content::kObjects, 780, 360, 10};
  EXPECT_TRUE(same_bytes(encode_from_gpu(clip, {WARPENC_FORMAT_NV12, 832}, nullptr), encode(clip, on_backend())));
}

}  // namespace
}  // namespace warpenc::test
