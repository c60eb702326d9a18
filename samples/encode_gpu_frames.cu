// Encodes frames that a kernel draws. No pixel visits the host, and the host never waits for the stream.
#include <cuda_runtime.h>

#include <fstream>
#include <iostream>
#include <stdexcept>
#include <warpenc/warpenc.hpp>

namespace {

constexpr int kWidth = 1280;
constexpr int kHeight = 720;

void check(cudaError_t status) {
  if (status != cudaSuccess) throw std::runtime_error(cudaGetErrorString(status));
}

// NV12: the rows of interleaved chroma follow those of luma.
__global__ void draw(uint8_t* pixels, size_t pitch, int index) {
  const int x = blockIdx.x * blockDim.x + threadIdx.x;
  const int y = blockIdx.y;
  pixels[y * pitch + x] = y < kHeight ? (x + 2 * index) ^ y : 64 + (x % 2 == 0 ? x / 10 : y / 10);
}

int write_packets(warpenc::Encoder& encoder, std::ostream& file) {
  int count = 0;
  while (const auto packet = encoder.receive()) {
    file.write(reinterpret_cast<const char*>(packet->data), static_cast<std::streamsize>(packet->size));
    ++count;
  }
  return count;
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc != 2) throw std::invalid_argument("usage: warpenc_sample_gpu OUTPUT.h264");
  std::ofstream file(argv[1], std::ios::binary);
  warpenc::Settings settings;
  warpenc::Encoder encoder(settings.set("width", kWidth).set("height", kHeight).set("fps", 60).set("device", "cuda"));

  cudaStream_t stream = nullptr;
  uint8_t* pixels = nullptr;
  size_t pitch = 0;
  check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
  check(cudaMallocPitch(&pixels, &pitch, kWidth, kHeight * 3 / 2));

  auto frame = warpenc::sized<warpenc_frame>();
  frame.format = WARPENC_FORMAT_NV12;
  frame.memory = WARPENC_MEMORY_CUDA;
  frame.width = kWidth;
  frame.height = kHeight;
  frame.planes[0] = pixels;
  frame.planes[1] = pixels + kHeight * pitch;
  frame.pitches[0] = frame.pitches[1] = static_cast<ptrdiff_t>(pitch);
  frame.cuda_stream = stream;

  int written = 0;
  for (int index = 0; index < 300; ++index) {
    // One buffer is enough: the encoder reads it in the stream's order, between this kernel and the next.
    draw<<<dim3(kWidth / 256, kHeight * 3 / 2), 256, 0, stream>>>(pixels, pitch, index);
    check(cudaGetLastError());
    frame.pts = index;
    encoder.send(frame);
    written += write_packets(encoder, file);
  }
  encoder.flush();
  written += write_packets(encoder, file);

  check(cudaFree(pixels));
  check(cudaStreamDestroy(stream));
  file.close();
  if (!file) throw std::runtime_error("cannot write the output");
  std::cout << "wrote " << written << " frames\n";
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
