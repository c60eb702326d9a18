#include <deque>
#include <mutex>
#include <vector>

#include "cuda/runtime/cuda_context.h"
#include "cuda/runtime/device.h"

namespace warpenc::runtime {
namespace {

class CudaEvent final : public Event {
 public:
  CudaEvent(const CudaContext& context, unsigned flags) : context_(context) {
    context.call("making an event", [&] { return cudaEventCreateWithFlags(&event_, flags); });
  }
  ~CudaEvent() override {
    const CudaContext::Current current(context_);
    cudaEventDestroy(event_);
  }
  CudaEvent(const CudaEvent&) = delete;
  CudaEvent& operator=(const CudaEvent&) = delete;

  void wait() override {
    context_.call("waiting for the GPU", [&] { return cudaEventSynchronize(event_); });
  }
  [[nodiscard]] cudaEvent_t handle() const { return event_; }

 private:
  const CudaContext& context_;
  cudaEvent_t event_ = nullptr;
};

constexpr unsigned kSleepingEvent = cudaEventDisableTiming | cudaEventBlockingSync;

class CudaStream final : public Stream {
 public:
  CudaStream(const CudaContext& context, Priority priority, const Resource& resource, StageClock& clock)
      : context_(context), resource_(resource), clock_(clock), marker_(context, kSleepingEvent) {
    context.call("making a stream", [&] {
      return cudaStreamCreateWithPriority(&stream_, cudaStreamNonBlocking, priority == Priority::kHigh ? -1 : 0);
    });
  }
  ~CudaStream() override {
    const CudaContext::Current current(context_);
    cudaStreamSynchronize(stream_);
    cudaStreamDestroy(stream_);
  }
  CudaStream(const CudaStream&) = delete;
  CudaStream& operator=(const CudaStream&) = delete;

  void upload(void* device, const void* host, size_t bytes) override {
    timed("upload", [&] { return cudaMemcpyAsync(device, host, bytes, cudaMemcpyHostToDevice, stream_); });
  }
  void download(void* host, const void* device, size_t bytes) override {
    timed("download", [&] { return cudaMemcpyAsync(host, device, bytes, cudaMemcpyDeviceToHost, stream_); });
  }
  void clear(void* device, size_t bytes) override {
    context_.call("clearing memory", [&] { return cudaMemsetAsync(device, 0, bytes, stream_); });
  }

  void record(Event& event) override { record_on(stream_, event); }
  void wait_for(Event& event) override { wait_on(stream_, event); }
  void follow(void* foreign_stream) override {
    record_on(static_cast<cudaStream_t>(foreign_stream), marker_);
    wait_for(marker_);
  }
  void precede(void* foreign_stream) override {
    record(marker_);
    wait_on(static_cast<cudaStream_t>(foreign_stream), marker_);
  }
  void finish() override {
    record(marker_);
    marker_.wait();
    context_.call("timing a stage", [&] { return count_finished_spans(); });
  }

 private:
  struct Span {
    explicit Span(const CudaContext& context) : start(context, cudaEventDefault), end(context, cudaEventDefault) {}
    const char* name = nullptr;
    CudaEvent start;
    CudaEvent end;
  };

  static cudaEvent_t handle_of(Event& event) { return static_cast<CudaEvent&>(event).handle(); }

  void record_on(cudaStream_t stream, Event& event) {
    context_.call("recording an event", [&] { return cudaEventRecord(handle_of(event), stream); });
  }
  void wait_on(cudaStream_t stream, Event& event) {
    context_.call("ordering streams", [&] { return cudaStreamWaitEvent(stream, handle_of(event)); });
  }

  void run(const EntryPoints& kernel, const void* jobs, int count) override {
    timed(kernel.name, [&] { return kernel.gpu(stream_, jobs, count); });
  }

  void timed(const char* name, const auto& enqueue) {
    if (!clock_.running()) return context_.call(name, enqueue);
    context_.call("timing a stage", [&] { return count_finished_spans(); });
    const std::lock_guard lock(spans_mutex_);
    if (idle_spans_.empty()) idle_spans_.push_back(std::make_unique<Span>(context_));
    Span& span = *spans_.emplace_back(std::move(idle_spans_.back()));
    idle_spans_.pop_back();
    span.name = name;
    record(span.start);
    context_.call(name, enqueue);
    record(span.end);
  }

  cudaError_t count_finished_spans() {
    const std::lock_guard lock(spans_mutex_);
    for (; !spans_.empty(); spans_.pop_front()) {
      Span& span = *spans_.front();
      float milliseconds = 0;
      cudaError_t result = cudaEventQuery(span.end.handle());
      if (result == cudaErrorNotReady) break;
      if (result == cudaSuccess) result = cudaEventElapsedTime(&milliseconds, span.start.handle(), span.end.handle());
      if (result != cudaSuccess) return result;
      clock_.add(span.name, resource_, milliseconds / 1000.0);
      idle_spans_.push_back(std::move(spans_.front()));
    }
    return cudaSuccess;
  }

  const CudaContext& context_;
  Resource resource_;
  StageClock& clock_;
  CudaEvent marker_;
  cudaStream_t stream_ = nullptr;
  std::mutex spans_mutex_;
  std::deque<std::unique_ptr<Span>> spans_;
  std::vector<std::unique_ptr<Span>> idle_spans_;
};

// Memory comes from a pool of our own, since cudaFree would wait for all work on the device, the caller's too.
class CudaDevice final : public Device {
 public:
  CudaDevice(int index, void* context, StageClock& clock) : context_(index, context), clock_(clock) {
    cudaDeviceProp properties{};
    context_.call("describing the GPU", [&] { return cudaGetDeviceProperties(&properties, context_.device()); });
    name_ = properties.name;
    if (10 * properties.major + properties.minor < 75) {
      throw DeviceError(name_ + " has compute capability " + std::to_string(properties.major) + "." +
                        std::to_string(properties.minor) + ", and warpenc needs 7.5 or later");
    }
    cudaMemPoolProps pool{};
    pool.allocType = cudaMemAllocationTypePinned;
    pool.location = {cudaMemLocationTypeDevice, context_.device()};
    context_.call("making a stream", [&] { return cudaStreamCreateWithFlags(&stream_, cudaStreamNonBlocking); });
    context_.call("making a memory pool", [&] {
      const cudaError_t result = cudaMemPoolCreate(&pool_, &pool);
      if (result != cudaSuccess) cudaStreamDestroy(stream_);
      return result;
    });
  }

  ~CudaDevice() override {
    const CudaContext::Current current(context_);
    for (void* memory : memory_) cudaFreeAsync(memory, stream_);
    for (void* memory : pinned_) cudaFreeHost(memory);
    cudaStreamSynchronize(stream_);
    cudaStreamDestroy(stream_);
    cudaMemPoolDestroy(pool_);
  }
  CudaDevice(const CudaDevice&) = delete;
  CudaDevice& operator=(const CudaDevice&) = delete;

  [[nodiscard]] bool is_gpu() const override { return true; }
  [[nodiscard]] std::string name() const override { return name_; }

  std::unique_ptr<Stream> make_stream(Priority priority, const Resource& resource) override {
    return std::make_unique<CudaStream>(context_, priority, resource, clock_);
  }
  std::unique_ptr<Event> make_event() override { return std::make_unique<CudaEvent>(context_, kSleepingEvent); }

 private:
  void* allocate_bytes(size_t bytes) override {
    void* memory = nullptr;
    memory_.reserve(memory_.size() + 1);
    context_.call("allocating GPU memory", [&] { return cudaMallocFromPoolAsync(&memory, bytes, pool_, stream_); });
    memory_.push_back(memory);
    // Any stream may use it from here on.
    context_.call("allocating GPU memory", [&] { return cudaStreamSynchronize(stream_); });
    return memory;
  }

  void* allocate_pinned_bytes(size_t bytes) override {
    void* memory = nullptr;
    pinned_.reserve(pinned_.size() + 1);
    context_.call("pinning host memory", [&] { return cudaHostAlloc(&memory, bytes, cudaHostAllocDefault); });
    return pinned_.emplace_back(memory);
  }

  CudaContext context_;
  StageClock& clock_;
  std::string name_;
  cudaStream_t stream_ = nullptr;
  cudaMemPool_t pool_ = nullptr;
  std::vector<void*> memory_;
  std::vector<void*> pinned_;
};

}  // namespace

std::unique_ptr<Device> open_cuda_device(int index, void* context, StageClock& clock) {
  return std::make_unique<CudaDevice>(index, context, clock);
}

}  // namespace warpenc::runtime
