#include <cstring>
#include <new>
#include <random>
#include <utility>
#include <vector>

#include "cuda/runtime/backend.h"

#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/asan_interface.h>
#endif

namespace warpenc::runtime {
namespace {

struct Done final : Event {
  bool is_done() override { return true; }
  void wait() override {}
};

// Its work is done when the call returns.
class CpuStream : public Stream {
 public:
  // With `seeds`, kernels are checked.
  CpuStream(ThreadPool& threads, std::atomic<uint32_t>* seeds, StageClock& clock)
      : threads_(threads), seeds_(seeds), clock_(clock) {}

  void run(const EntryPoints& kernel, const void* jobs, int count) override {
    clock_.time(kernel.name, kResource, [&] {
      seeds_ != nullptr ? kernel.checked(++*seeds_, jobs, count) : kernel.cpu(threads_, jobs, count);
    });
  }
  void upload(void* device, const void* host, size_t bytes) override {
    clock_.time("upload", kResource, [&] { std::memcpy(device, host, bytes); });
  }
  void download(void* host, const void* device, size_t bytes) override {
    clock_.time("download", kResource, [&] { std::memcpy(host, device, bytes); });
  }
  std::unique_ptr<Event> record(Waiting /*waiting*/) override { return std::make_unique<Done>(); }
  void wait_for(Event& /*event*/) override {}
  void report_times() override {}
  void drain() noexcept override {}

 private:
  // Each kernel spreads over all threads, so they count as one.
  static constexpr Resource kResource{"CPU kernels", 1};

  ThreadPool& threads_;
  std::atomic<uint32_t>* seeds_;
  StageClock& clock_;
};

// Runs its launches only once an event after them has been asked after a few times. So tracks overtake each other as a
// GPU's do, and memory that goes back too soon, or is read too early, changes the output.
class LateStream final : public CpuStream {
 public:
  LateStream(ThreadPool& threads, std::atomic<uint32_t>& seeds, StageClock& clock)
      : CpuStream(threads, &seeds, clock), random_(++seeds) {}

  void run(const EntryPoints& kernel, const void* jobs, int count) override {
    const auto* bytes = static_cast<const std::byte*>(jobs);
    launches_.push_back({&kernel, {bytes, bytes + count * kernel.job_bytes}, count});
  }
  std::unique_ptr<Event> record(Waiting /*waiting*/) override {
    return std::make_unique<Late>(*this, static_cast<int>(random_() >> 8) % 8);
  }

 private:
  struct Launch {
    const EntryPoints* kernel;
    std::vector<std::byte> jobs;
    int count;
  };

  class Late final : public Event {
   public:
    Late(LateStream& stream, int looks) : stream_(stream), end_(stream.launches_.size()), looks_(looks) {}

    bool is_done() override {
      if (looks_-- > 0) return false;
      wait();
      return true;
    }
    void wait() override { stream_.run_up_to(end_); }

   private:
    LateStream& stream_;
    size_t end_;
    int looks_;
  };

  void run_up_to(size_t end) {
    for (; next_ < end; ++next_) {
      const Launch& launch = launches_[next_];
      CpuStream::run(*launch.kernel, launch.jobs.data(), launch.count);
    }
  }

  std::minstd_rand random_;
  std::vector<Launch> launches_;
  size_t next_ = 0;
};

constexpr std::align_val_t kAlignment{64};

struct CpuStock final : Stock {
  uint64_t trim() override { return memory.trim(); }

  Shelf memory{[](size_t bytes) { return ::operator new(bytes, kAlignment); },
               [](void* block) { ::operator delete(block, kAlignment); }};
};

class CpuBackend final : public Backend {
 public:
  CpuBackend(std::shared_ptr<ThreadPool> threads, bool checked, DeviceCache& cache)
      : threads_(std::move(threads)), checked_(checked), stock_(cache.stock<CpuStock>(std::nullopt)) {}

  [[nodiscard]] bool is_gpu() const override { return false; }
  [[nodiscard]] std::string name() const override { return "CPU"; }
  [[nodiscard]] bool may_read(const void* /*address*/, Reader /*reader*/) const override { return true; }
  [[nodiscard]] uint64_t free_bytes() const override { return UINT64_MAX; }

  Shelf::Loan take(Memory /*memory*/, size_t bytes, uint64_t ceiling) override {
    Shelf::Loan loan = stock_->memory.take(bytes, ceiling);
#ifdef __SANITIZE_ADDRESS__
    ASAN_UNPOISON_MEMORY_REGION(loan.get(), bytes);  // See Cutter.
#endif
    if (checked_) std::memset(loan.get(), 0xA5, bytes);
    return loan;
  }

  [[nodiscard]] int tracks() const override { return checked_ ? kUrgentTracks + 2 : 1; }
  std::unique_ptr<Stream> track(int /*index*/, const Timing& timing) override {
    return checked_ ? std::make_unique<LateStream>(*threads_, seeds_, timing.clock) : transfers(timing);
  }
  std::unique_ptr<Stream> transfers(const Timing& timing) override {
    return std::make_unique<CpuStream>(*threads_, checked_ ? &seeds_ : nullptr, timing.clock);
  }
  std::unique_ptr<Stream> foreign(void* /*cuda_stream*/, const Timing& timing) override { return transfers(timing); }

 private:
  std::shared_ptr<ThreadPool> threads_;
  bool checked_;
  std::atomic<uint32_t> seeds_ = 0;
  std::shared_ptr<CpuStock> stock_;
};

}  // namespace

std::unique_ptr<Backend> open_cpu_backend(std::shared_ptr<ThreadPool> threads, bool checked, DeviceCache& cache) {
  return std::make_unique<CpuBackend>(std::move(threads), checked, cache);
}

#ifndef WARPENC_HAS_CUDA
constexpr const char* kNoCuda = "this build of warpenc has no CUDA backend";

std::optional<Card> describe_cuda_device(int /*index*/) { throw DeviceError(kNoCuda); }
uint64_t cuda_context_id(const CudaOptions& /*options*/) { throw DeviceError(kNoCuda); }
std::unique_ptr<Backend> open_cuda_backend(const CudaOptions& /*options*/, DeviceCache& /*cache*/) {
  throw DeviceError(kNoCuda);
}
#endif

}  // namespace warpenc::runtime
