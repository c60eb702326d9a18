#include <cstring>
#include <new>
#include <vector>

#include "cuda/runtime/device.h"
#include "cuda/runtime/shelf.h"

namespace warpenc::runtime {
namespace {

class CpuEvent final : public Event {
  void wait() override {}
};

class CpuStream final : public Stream {
 public:
  CpuStream(ThreadPool& threads, bool checked, StageClock& clock)
      : threads_(threads), checked_(checked), clock_(clock) {}

  void upload(void* device, const void* host, size_t bytes) override {
    clock_.time("upload", kResource, [&] { std::memcpy(device, host, bytes); });
  }
  void download(void* host, const void* device, size_t bytes) override {
    clock_.time("download", kResource, [&] { std::memcpy(host, device, bytes); });
  }
  void clear(void* device, size_t bytes) override { std::memset(device, 0, bytes); }
  void record(Event& /*event*/) override {}
  void wait_for(Event& /*event*/) override {}
  void follow(void* /*foreign_stream*/) override {}
  void precede(void* /*foreign_stream*/) override {}
  void finish() override {}

 private:
  // Each kernel spreads over all threads, so they count as one.
  static constexpr Resource kResource{"CPU kernels", 1};

  void run(const EntryPoints& kernel, const void* jobs, int count) override {
    clock_.time(kernel.name, kResource,
                [&] { checked_ ? kernel.checked(++launches_, jobs, count) : kernel.cpu(threads_, jobs, count); });
  }

  ThreadPool& threads_;
  bool checked_;
  StageClock& clock_;
  uint32_t launches_ = 0;
};

constexpr std::align_val_t kAlignment{64};

struct CpuStock final : Stock {
  uint64_t trim() override { return memory.trim(); }

  Shelf memory{[](size_t bytes) { return ::operator new(bytes, kAlignment); },
               [](void* block) { ::operator delete(block, kAlignment); }};
};

class CpuDevice final : public Device {
 public:
  CpuDevice(ThreadPool& threads, bool checked, DeviceCache& cache, StageClock& clock)
      : threads_(threads), checked_(checked), clock_(clock), stock_(cache.stock<CpuStock>(std::nullopt)) {}

  [[nodiscard]] bool is_gpu() const override { return false; }
  [[nodiscard]] std::string name() const override { return "CPU"; }
  [[nodiscard]] bool may_read(const void* /*address*/, Reader /*reader*/) const override { return true; }

  std::unique_ptr<Stream> make_stream(Priority /*priority*/, const Resource& /*resource*/) override {
    return std::make_unique<CpuStream>(threads_, checked_, clock_);
  }
  std::unique_ptr<Event> make_event() override { return std::make_unique<CpuEvent>(); }

 private:
  void* allocate_bytes(size_t bytes) override {
    Shelf::Loan memory = stock_->memory.take(bytes);
    if (checked_) std::memset(memory.get(), 0xA5, bytes);
    return memory_.emplace_back(std::move(memory)).get();
  }
  void* allocate_pinned_bytes(size_t bytes) override { return allocate_bytes(bytes); }

  ThreadPool& threads_;
  bool checked_;
  StageClock& clock_;
  std::shared_ptr<CpuStock> stock_;
  std::vector<Shelf::Loan> memory_;
};

}  // namespace

std::unique_ptr<Device> open_cpu_device(ThreadPool& threads, bool checked, DeviceCache& cache, StageClock& clock) {
  return std::make_unique<CpuDevice>(threads, checked, cache, clock);
}

#ifndef WARPENC_HAS_CUDA
std::optional<Card> describe_cuda_device(int /*index*/) {
  throw DeviceError("this build of warpenc has no CUDA backend");
}

std::unique_ptr<Device> open_cuda_device(const CudaOptions& /*options*/, DeviceCache& /*cache*/,
                                         StageClock& /*clock*/) {
  throw DeviceError("this build of warpenc has no CUDA backend");
}
#endif

}  // namespace warpenc::runtime
