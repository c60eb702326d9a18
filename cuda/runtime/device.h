// Where kernels run: a GPU, or CPU threads. Work on a stream runs in order; on the CPU it is done when the call
// returns.
#pragma once

#include <atomic>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <string>

#include "cuda/runtime/device_cache.h"
#include "cuda/runtime/error.h"
#include "cuda/runtime/kernel.h"
#include "cuda/runtime/stage_clock.h"
#include "cuda/runtime/thread_pool.h"

namespace warpenc::runtime {

// A point in a stream's work. Before its first recording, waiting for it orders nothing.
class Event {
 public:
  virtual ~Event() = default;
  virtual void wait() = 0;
};

class Stream {
 public:
  virtual ~Stream() = default;

  // The jobs must all have the same number of teams, and be independent of each other.
  template <class Kernel>
  void launch(std::span<const typename Kernel::Job> jobs) {
    if (!jobs.empty()) run(kEntryPoints<Kernel>, jobs.data(), static_cast<int>(jobs.size()));
  }

  template <class Kernel>
  void launch(const typename Kernel::Job& job) {
    run(kEntryPoints<Kernel>, &job, 1);
  }

  virtual void upload(void* device, const void* host, size_t bytes) = 0;
  virtual void download(void* host, const void* device, size_t bytes) = 0;
  virtual void clear(void* device, size_t bytes) = 0;

  virtual void record(Event& event) = 0;
  // Later work waits for the event's last recording.
  virtual void wait_for(Event& event) = 0;
  // Order this stream after, or before, what else is done on a CUDA stream of the caller's.
  virtual void follow(void* foreign_stream) = 0;
  virtual void precede(void* foreign_stream) = 0;

  // Sleeps until all work so far is done.
  virtual void finish() = 0;

  // launch(), without the types.
  virtual void run(const EntryPoints& kernel, const void* jobs, int count) = 0;
};

enum class Priority { kNormal, kHigh };
enum class Reader { kHost, kKernel };

// Its memory starts out dirty, and lives as long as it does. Its streams and events must go first, and a stream
// finishes when it goes. Any thread may allocate.
class Device {
 public:
  virtual ~Device() = default;

  [[nodiscard]] virtual bool is_gpu() const = 0;
  [[nodiscard]] virtual std::string name() const = 0;
  // False only where that reader is sure to fault on the address.
  [[nodiscard]] virtual bool may_read(const void* address, Reader reader) const = 0;

  template <class T>
  T* allocate(size_t count) {
    const std::lock_guard lock(allocating_);
    device_bytes_ += count * sizeof(T);
    return static_cast<T*>(allocate_bytes(count * sizeof(T)));
  }

  // Host memory that transfers can reach directly.
  template <class T>
  T* allocate_pinned(size_t count) {
    const std::lock_guard lock(allocating_);
    pinned_bytes_ += is_gpu() ? count * sizeof(T) : 0;
    return static_cast<T*>(allocate_pinned_bytes(count * sizeof(T)));
  }

  [[nodiscard]] uint64_t device_bytes() const { return device_bytes_; }
  [[nodiscard]] uint64_t pinned_bytes() const { return pinned_bytes_; }

  virtual std::unique_ptr<Stream> make_stream(Priority priority, const Resource& resource) = 0;
  virtual std::unique_ptr<Event> make_event() = 0;

 private:
  virtual void* allocate_bytes(size_t bytes) = 0;
  virtual void* allocate_pinned_bytes(size_t bytes) = 0;

  std::mutex allocating_;
  std::atomic<uint64_t> device_bytes_ = 0;
  std::atomic<uint64_t> pinned_bytes_ = 0;
};

struct Card {
  std::string name;
  uint64_t memory_bytes;
  int compute_capability;
};

// Nothing past the last. Makes no context. Throws DeviceError where CUDA cannot start.
std::optional<Card> describe_cuda_device(int index);

// With `checked`, kernels run on one thread in changing orders, and memory starts out poisoned.
std::unique_ptr<Device> open_cpu_device(ThreadPool& threads, bool checked, DeviceCache& cache, StageClock& clock);

struct CudaOptions {
  // A CUcontext, or null for the primary context of device `index`. Only the latter uses the cache, since the caller
  // may destroy its own context after the device.
  void* context = nullptr;
  int index = 0;
  std::chrono::microseconds patience{};  // How long a thread that waits for an event polls before it sleeps.
  bool overlap = true;                   // Without it, all streams are one.
};

// Throws DeviceError with the cause.
std::unique_ptr<Device> open_cuda_device(const CudaOptions& options, DeviceCache& cache, StageClock& clock);

}  // namespace warpenc::runtime
