#include "tests/faults/faulty_device.h"

#include <algorithm>
#include <atomic>
#include <string_view>
#include <vector>

#include "cuda/kernels/h264/frame_job.h"
#include "cuda/runtime/device.h"
#include "tests/support/wrap.h"

namespace warpenc::test {
namespace {

using namespace runtime;

std::atomic<Fault> planned = Fault::kNone;
std::atomic<int64_t> passes_left = 0;

void check_alive() {
  if (strikes(Fault::kLost)) throw DeviceError("injected: the device is lost");
}

struct FaultyEvent final : Event {
  explicit FaultyEvent(std::unique_ptr<Event> event) : real(std::move(event)) {}
  void wait() override {
    check_alive();
    real->wait();
  }
  std::unique_ptr<Event> real;
};

class FaultyStream final : public runtime::Stream {
 public:
  explicit FaultyStream(std::unique_ptr<Stream> real) : real_(std::move(real)) {}

  void upload(void* device, const void* host, size_t bytes) override { alive().upload(device, host, bytes); }
  void download(void* host, const void* device, size_t bytes) override { alive().download(host, device, bytes); }
  void clear(void* device, size_t bytes) override { alive().clear(device, bytes); }
  void record(Event& event) override { alive().record(*static_cast<FaultyEvent&>(event).real); }
  void wait_for(Event& event) override { alive().wait_for(*static_cast<FaultyEvent&>(event).real); }
  void follow(void* foreign_stream) override { alive().follow(foreign_stream); }
  void precede(void* foreign_stream) override { alive().precede(foreign_stream); }
  void finish() override { alive().finish(); }

  void run(const EntryPoints& kernel, const void* jobs, int count) override {
    if (strikes(Fault::kLaunch)) throw DeviceError("injected: the launch failed");
    if (std::string_view(kernel.name).find("settle") != std::string_view::npos && strikes(Fault::kStall)) {
      reverse_order(static_cast<const h264::FrameJob*>(jobs)->wavefront);
    }
    alive().run(kernel, jobs, count);
  }

 private:
  Stream& alive() {
    check_alive();
    return *real_;
  }

  void reverse_order(const Wavefront& wavefront) {
    uint32_t count = 0;
    real_->download(&count, wavefront.order, sizeof count);
    real_->finish();
    std::vector<uint32_t> order(count);
    for (uint32_t& mb : order) mb = --count;
    real_->upload(const_cast<uint32_t*>(wavefront.order) + 1, order.data(), order.size() * sizeof count);
    const Wavefront::Control impatient{.patience = 2};
    real_->upload(wavefront.control, &impatient, sizeof impatient);
    real_->finish();
  }

  std::unique_ptr<Stream> real_;
};

class FaultyDevice final : public Device {
 public:
  explicit FaultyDevice(std::unique_ptr<Device> real) : real_(std::move(real)) {}

  [[nodiscard]] bool is_gpu() const override { return true; }
  [[nodiscard]] std::string name() const override { return real_->name(); }
  [[nodiscard]] bool may_read(const void* address, Reader reader) const override {
    return real_->may_read(address, reader);
  }
  std::unique_ptr<runtime::Stream> make_stream(Priority priority, const Resource& resource) override {
    return std::make_unique<FaultyStream>(with_room().make_stream(priority, resource));
  }
  std::unique_ptr<Event> make_event() override { return std::make_unique<FaultyEvent>(with_room().make_event()); }

 private:
  Device& with_room() {
    if (strikes(Fault::kNoMemory)) throw OutOfMemory("injected: out of memory");
    return *real_;
  }
  void* allocate_bytes(size_t bytes) override { return with_room().allocate<uint8_t>(bytes); }
  void* allocate_pinned_bytes(size_t bytes) override { return with_room().allocate_pinned<uint8_t>(bytes); }

  std::unique_ptr<Device> real_;
};

}  // namespace

Injection::Injection(Fault fault, int64_t passes) {
  passes_left = passes;
  planned = fault;
}

Injection::~Injection() { planned = Fault::kNone; }

bool Injection::has_struck() { return passes_left < 0; }

bool strikes(Fault fault) {
  if (planned != fault) return false;
  const int64_t left = passes_left--;
  return fault == Fault::kLaunch || fault == Fault::kStall ? left == 0 : left <= 0;
}

WARPENC_WRAP(decltype(open_cpu_device), open_cpu,
             "_ZN7warpenc7runtime15open_cpu_deviceERNS0_10ThreadPoolEbRNS0_11DeviceCacheERNS0_10StageClockE");
WARPENC_WRAP(decltype(open_cuda_device), open_cuda,
             "_ZN7warpenc7runtime16open_cuda_deviceERKNS0_11CudaOptionsERNS0_11DeviceCacheERNS0_10StageClockE");

std::unique_ptr<Device> wrapped_open_cpu(ThreadPool& threads, bool checked, DeviceCache& cache, StageClock& clock) {
  return std::make_unique<FaultyDevice>(real_open_cpu(threads, checked, cache, clock));
}

std::unique_ptr<Device> wrapped_open_cuda(const CudaOptions& options, DeviceCache& cache, StageClock& clock) {
  return std::make_unique<FaultyDevice>(real_open_cuda(options, cache, clock));
}

}  // namespace warpenc::test
