#include <cstring>
#include <new>
#include <vector>

#include "cuda/runtime/device.h"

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

class CpuDevice final : public Device {
 public:
  CpuDevice(ThreadPool& threads, bool checked, StageClock& clock)
      : threads_(threads), checked_(checked), clock_(clock) {}

  [[nodiscard]] bool is_gpu() const override { return false; }
  [[nodiscard]] std::string name() const override { return "CPU"; }

  std::unique_ptr<Stream> make_stream(Priority /*priority*/, const Resource& /*resource*/) override {
    return std::make_unique<CpuStream>(threads_, checked_, clock_);
  }
  std::unique_ptr<Event> make_event() override { return std::make_unique<CpuEvent>(); }

 private:
  static constexpr std::align_val_t kAlignment{64};
  struct Free {
    void operator()(void* memory) const { ::operator delete(memory, kAlignment); }
  };

  void* allocate_bytes(size_t bytes) override {
    std::unique_ptr<void, Free> memory(::operator new(bytes, kAlignment));
    if (checked_) std::memset(memory.get(), 0xA5, bytes);
    return memory_.emplace_back(std::move(memory)).get();
  }
  void* allocate_pinned_bytes(size_t bytes) override { return allocate_bytes(bytes); }

  ThreadPool& threads_;
  bool checked_;
  StageClock& clock_;
  std::vector<std::unique_ptr<void, Free>> memory_;
};

}  // namespace

std::unique_ptr<Device> open_cpu_device(ThreadPool& threads, bool checked, StageClock& clock) {
  return std::make_unique<CpuDevice>(threads, checked, clock);
}

#ifndef WARPENC_HAS_CUDA
std::unique_ptr<Device> open_cuda_device(int /*index*/, void* /*context*/, StageClock& /*clock*/) {
  throw DeviceError("this build of warpenc has no CUDA backend");
}
#endif

}  // namespace warpenc::runtime
