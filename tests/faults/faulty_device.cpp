#include "tests/faults/faulty_device.h"

#include <algorithm>
#include <atomic>
#include <numeric>
#include <string_view>
#include <vector>

#include "cuda/kernels/h264/frame_job.h"
#include "cuda/runtime/backend.h"
#include "tests/support/wrap.h"

namespace warpenc::test {
namespace {

using namespace runtime;

std::atomic<Fault> planned = Fault::kNone;
std::atomic<int64_t> passes_left = 0;

void check_alive() {
  if (strikes(Fault::kLost)) throw DeviceError("injected: the device is lost");
}

void check_room() {
  if (strikes(Fault::kNoMemory) || strikes(Fault::kOneAllocation)) throw OutOfMemory("injected: out of memory");
}

struct FaultyEvent final : Event {
  explicit FaultyEvent(std::unique_ptr<Event> event) : real(std::move(event)) {}
  bool is_done() override {
    check_alive();
    return real->is_done();
  }
  // A device that is lost runs nothing, but the one behind this does.
  void wait() override {
    real->wait();
    check_alive();
  }
  std::unique_ptr<Event> real;
};

class FaultyStream final : public runtime::Stream {
 public:
  explicit FaultyStream(std::unique_ptr<Stream> real) : real_(std::move(real)) {}

  void upload(void* device, const void* host, size_t bytes) override { alive().upload(device, host, bytes); }
  void download(void* host, const void* device, size_t bytes) override { alive().download(host, device, bytes); }
  std::unique_ptr<Event> record(Waiting waiting) override {
    check_room();
    return std::make_unique<FaultyEvent>(alive().record(waiting));
  }
  void wait_for(Event& event) override { alive().wait_for(*static_cast<FaultyEvent&>(event).real); }
  void report_times() override { alive().report_times(); }
  void drain() noexcept override { real_->drain(); }

  void run(const EntryPoints& kernel, const void* jobs, int count) override {
    if (strikes(Fault::kLaunch)) throw DeviceError("injected: the launch failed");
    const bool settles = std::string_view(kernel.name).find("settle") != std::string_view::npos;
    for (int i = 0; settles && i < count; ++i) {
      if (!strikes(Fault::kStall)) continue;
      const auto* first = static_cast<const h264::FrameJob*>(jobs);
      std::vector<h264::FrameJob> spoilt(first, first + count);
      reverse_order(spoilt[i]);
      return alive().run(kernel, spoilt.data(), count);
    }
    alive().run(kernel, jobs, count);
  }

 private:
  Stream& alive() {
    check_alive();
    return *real_;
  }

  // Other pictures share the usual order, so the new one goes where the order of intra coding will be.
  void reverse_order(h264::FrameJob& job) {
    const Wavefront& wavefront = job.wavefront;
    std::vector<uint32_t> order(1 + job.layout.mb_count());
    std::iota(order.rbegin(), order.rend(), 0);  // Which also puts their number first.
    real_->upload(job.work.intra_order, order.data(), order.size() * sizeof order[0]);
    job.wavefront.order = job.work.intra_order;
    const Wavefront::Control impatient{.patience = 2};
    real_->upload(wavefront.control, &impatient, sizeof impatient);
    real_->finish();
  }

  std::unique_ptr<Stream> real_;
};

class FaultyBackend final : public Backend {
 public:
  explicit FaultyBackend(std::unique_ptr<Backend> real) : real_(std::move(real)) {}

  [[nodiscard]] bool is_gpu() const override { return true; }
  [[nodiscard]] std::string name() const override { return real_->name(); }
  [[nodiscard]] bool may_read(const void* address, Reader reader) const override {
    return real_->may_read(address, reader);
  }
  [[nodiscard]] uint64_t free_bytes() const override { return real_->free_bytes(); }
  Shelf::Loan take(Memory memory, size_t bytes, uint64_t ceiling) override {
    check_room();
    return real_->take(memory, bytes, ceiling);
  }
  [[nodiscard]] int tracks() const override { return real_->tracks(); }
  std::unique_ptr<runtime::Stream> track(int index, const Timing& timing) override {
    return std::make_unique<FaultyStream>(real_->track(index, timing));
  }
  std::unique_ptr<runtime::Stream> transfers(const Timing& timing) override {
    return std::make_unique<FaultyStream>(real_->transfers(timing));
  }
  std::unique_ptr<runtime::Stream> foreign(void* cuda_stream, const Timing& timing) override {
    return std::make_unique<FaultyStream>(real_->foreign(cuda_stream, timing));
  }

 private:
  std::unique_ptr<Backend> real_;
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
  return fault == Fault::kOneAllocation || fault == Fault::kLaunch || fault == Fault::kStall ? left == 0 : left <= 0;
}

WARPENC_WRAP(decltype(open_cpu_backend), open_cpu,
             "_ZN7warpenc7runtime16open_cpu_backendESt10shared_ptrINS0_10ThreadPoolEEbRNS0_11DeviceCacheE");
WARPENC_WRAP(decltype(open_cuda_backend), open_cuda,
             "_ZN7warpenc7runtime17open_cuda_backendERKNS0_11CudaOptionsERNS0_11DeviceCacheE");

std::unique_ptr<Backend> wrapped_open_cpu(std::shared_ptr<ThreadPool> threads, bool checked, DeviceCache& cache) {
  return std::make_unique<FaultyBackend>(real_open_cpu(std::move(threads), checked, cache));
}

std::unique_ptr<Backend> wrapped_open_cuda(const CudaOptions& options, DeviceCache& cache) {
  return std::make_unique<FaultyBackend>(real_open_cuda(options, cache));
}

}  // namespace warpenc::test
