// Where kernels run: a GPU, or CPU threads. Encoders reach it through device.h.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>

#include "cuda/runtime/device_cache.h"
#include "cuda/runtime/error.h"
#include "cuda/runtime/kernel.h"
#include "cuda/runtime/shelf.h"
#include "cuda/runtime/stage_clock.h"
#include "cuda/runtime/thread_pool.h"

namespace warpenc::runtime {

// A point in a stream's work. Any thread may ask after it.
class Event {
 public:
  virtual ~Event() = default;

  virtual bool is_done() = 0;
  virtual void wait() = 0;
};

// What a thread does in Event::wait. An event that can wake a sleeper costs the GPU an interrupt.
enum class Waiting { kSpins, kSleeps };

// Work on a stream runs in order. This is only a view of one: several may share it, and it goes on without them.
class Stream : public Launcher {
 public:
  virtual void upload(void* device, const void* host, size_t bytes) = 0;
  virtual void download(void* host, const void* device, size_t bytes) = 0;

  virtual std::unique_ptr<Event> record(Waiting waiting) = 0;
  virtual void wait_for(Event& event) = 0;

  // Gives the clock the times of the work that is done.
  virtual void report_times() = 0;
  // After a failure: returns once the stream uses no more memory.
  virtual void drain() noexcept = 0;

  void finish() { record(Waiting::kSleeps)->wait(); }
};

enum class Memory { kDevice, kPinned };
enum class Reader { kHost, kKernel };

// Any thread may use it. Its streams, events and loans must go first.
class Backend {
 public:
  // So many tracks, from the first, overtake the others.
  static constexpr int kUrgentTracks = 2;

  virtual ~Backend() = default;

  [[nodiscard]] virtual bool is_gpu() const = 0;
  [[nodiscard]] virtual std::string name() const = 0;
  // False only where that reader is sure to fault on the address.
  [[nodiscard]] virtual bool may_read(const void* address, Reader reader) const = 0;
  [[nodiscard]] virtual uint64_t free_bytes() const = 0;

  // It starts out dirty. `ceiling` is Shelf::take's.
  virtual Shelf::Loan take(Memory memory, size_t bytes, uint64_t ceiling) = 0;

  // The streams that run side by side: the engine's tracks, one for transfers, and the caller's own.
  [[nodiscard]] virtual int tracks() const = 0;
  virtual std::unique_ptr<Stream> track(int index, const Timing& timing) = 0;
  virtual std::unique_ptr<Stream> transfers(const Timing& timing) = 0;
  virtual std::unique_ptr<Stream> foreign(void* cuda_stream, const Timing& timing) = 0;
};

struct Card {
  std::string name;
  uint64_t memory_bytes;
  int compute_capability;
};

// Nothing past the last. Makes no context. Throws DeviceError where CUDA cannot start.
std::optional<Card> describe_cuda_device(int index);

// With `checked`, kernels run on one thread in changing orders and as late as they may, and memory starts out poisoned.
std::unique_ptr<Backend> open_cpu_backend(std::shared_ptr<ThreadPool> threads, bool checked, DeviceCache& cache);

struct CudaOptions {
  // A CUcontext, or null for the primary context of device `index`. Only the latter's memory is kept in the cache,
  // since the caller may destroy its own context after the backend.
  void* context = nullptr;
  int index = 0;
};

// Both throw DeviceError with the cause. No two contexts ever have the same id.
uint64_t cuda_context_id(const CudaOptions& options);
std::unique_ptr<Backend> open_cuda_backend(const CudaOptions& options, DeviceCache& cache);

}  // namespace warpenc::runtime
