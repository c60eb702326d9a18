// Encoding on a card that has no memory pools, or beside a caller that captures CUDA graphs.
#include <cuda_runtime.h>
#include <gtest/gtest.h>

#include <atomic>
#include <future>

#include "tests/support/backend.h"
#include "tests/support/gpu_memory.cuh"
#include "tests/support/wrap.h"

namespace warpenc::test {
namespace {

constexpr Clip kClip{Content::kObjects, 320, 240, 40};

std::atomic<bool> lacks_pools = false;

__global__ void count_up(uint8_t* value) { ++*value; }

}  // namespace

WARPENC_WRAP(decltype(cudaDeviceGetAttribute), attribute, "cudaDeviceGetAttribute");
WARPENC_WRAP(decltype(cudaMemPoolCreate), create_pool, "cudaMemPoolCreate");

cudaError_t wrapped_attribute(int* value, cudaDeviceAttr attribute, int device) {
  const cudaError_t result = real_attribute(value, attribute, device);
  if (lacks_pools && attribute == cudaDevAttrMemoryPoolsSupported) *value = 0;
  return result;
}

cudaError_t wrapped_create_pool(cudaMemPool_t* pool, const cudaMemPoolProps* properties) {
  return lacks_pools ? cudaErrorNotSupported : real_create_pool(pool, properties);
}

namespace {

// In a context of its own, so that all its memory is allocated and freed within the call.
std::vector<uint8_t> encode_afresh(const Options& options) {
  const Context context;
  Encoder encoder(context, make_settings(kClip, options));
  for (int index = 0; index < kClip.frames; ++index) encoder.send(kClip.picture(index).frame(index));
  encoder.flush();
  std::vector<uint8_t> bytes;
  while (const auto packet = encoder.receive()) bytes.insert(bytes.end(), packet->data, packet->data + packet->size);
  return bytes;
}

WARPENC_BACKEND_SUITE(Neighbours, "cuda", "cuda_mpeg4");

TEST_P(Neighbours, ACardWithoutMemoryPoolsGivesTheSameBytes) {
  const std::vector<uint8_t> expected = encode_afresh(on_backend());
  lacks_pools = true;
  EXPECT_NO_THROW(EXPECT_EQ(encode_afresh(on_backend()), expected));
  lacks_pools = false;
}

TEST_P(Neighbours, AGraphCaptureOnAnotherThreadIsUndisturbed) {
  const DeviceBuffer value = allocate(1);
  check(cudaMemset(value.get(), 0, 1));
  cudaStream_t stream = nullptr;
  check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
  const Options options = on_backend({{"bitrate", "300"}, {"timing", "on"}});

  check(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  count_up<<<1, 1, 0, stream>>>(value.get());
  std::future<std::vector<uint8_t>> bytes = std::async(std::launch::async, encode_afresh, options);
  bytes.wait();
  count_up<<<1, 1, 0, stream>>>(value.get());
  cudaGraph_t graph = nullptr;
  ASSERT_EQ(cudaStreamEndCapture(stream, &graph), cudaSuccess);

  cudaGraphExec_t program = nullptr;
  check(cudaGraphInstantiate(&program, graph));
  check(cudaGraphLaunch(program, stream));
  uint8_t count = 0;
  check(cudaMemcpyAsync(&count, value.get(), 1, cudaMemcpyDeviceToHost, stream));
  check(cudaStreamSynchronize(stream));
  EXPECT_EQ(count, 2);
  EXPECT_EQ(bytes.get(), encode_afresh(with(options, {{"device", "cpu"}})));
  check(cudaGraphExecDestroy(program));
  check(cudaGraphDestroy(graph));
  check(cudaStreamDestroy(stream));
}

}  // namespace
}  // namespace warpenc::test
