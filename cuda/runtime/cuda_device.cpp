#include <deque>
#include <mutex>
#include <utility>
#include <vector>

#include "cuda/runtime/arena.h"
#include "cuda/runtime/cuda_stock.h"
#include "cuda/runtime/device.h"

namespace warpenc::runtime {
namespace {

// A short clip uses few of an encoder's events, so each leaves the shelf at its first recording.
class CudaEvent final : public Event {
 public:
  CudaEvent(const CudaContext& context, Shelf& shelf, std::chrono::microseconds patience = {})
      : context_(context), shelf_(shelf), patience_(patience) {}

  void record_on(cudaStream_t stream) {
    if (!event_) event_ = shelf_.take();
    context_.call("recording an event", [&] { return cudaEventRecord(handle(), stream); });
  }
  void hold_back(cudaStream_t stream) const {
    if (event_) context_.call("ordering streams", [&] { return cudaStreamWaitEvent(stream, handle()); });
  }
  void wait() override {
    if (!event_) return;
    context_.call("waiting for the GPU", [&] {
      const auto end = std::chrono::steady_clock::now() + patience_;
      while (std::chrono::steady_clock::now() < end) {
        if (const cudaError_t result = cudaEventQuery(handle()); result != cudaErrorNotReady) return result;
      }
      return cudaEventSynchronize(handle());
    });
  }
  [[nodiscard]] cudaEvent_t handle() const { return static_cast<cudaEvent_t>(event_.get()); }

 private:
  const CudaContext& context_;
  Shelf& shelf_;
  Shelf::Loan event_;
  std::chrono::microseconds patience_;
};

class CudaStream final : public Stream {
 public:
  CudaStream(CudaStock& stock, cudaStream_t stream, const Resource& resource, StageClock& clock)
      : stock_(stock),
        context_(stock.context),
        resource_(resource),
        clock_(clock),
        marker_(context_, stock.sleeping_events),
        stream_(stream) {}
  // The next encoder gets the stream, and the memory that its work uses.
  ~CudaStream() override {
    context_.clean_up([&] { cudaStreamSynchronize(stream_); });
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

  void record(Event& event) override { static_cast<CudaEvent&>(event).record_on(stream_); }
  void wait_for(Event& event) override { static_cast<CudaEvent&>(event).hold_back(stream_); }
  void follow(void* foreign_stream) override {
    marker_.record_on(static_cast<cudaStream_t>(foreign_stream));
    wait_for(marker_);
  }
  void precede(void* foreign_stream) override {
    record(marker_);
    marker_.hold_back(static_cast<cudaStream_t>(foreign_stream));
  }
  void finish() override {
    record(marker_);
    marker_.wait();
    context_.call("timing a stage", [&] { return count_finished_spans(); });
  }

 private:
  struct Span {
    explicit Span(CudaStock& stock)
        : start(stock.context, stock.timing_events), end(stock.context, stock.timing_events) {}
    const char* name = nullptr;
    CudaEvent start;
    CudaEvent end;
  };

  void run(const EntryPoints& kernel, const void* jobs, int count) override {
    timed(kernel.name, [&] { return kernel.gpu(stream_, jobs, count); });
  }

  void timed(const char* name, const auto& enqueue) {
    if (!clock_.running()) return context_.call(name, enqueue);
    context_.call("timing a stage", [&] { return count_finished_spans(); });
    const std::lock_guard lock(spans_mutex_);
    if (idle_spans_.empty()) idle_spans_.push_back(std::make_unique<Span>(stock_));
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

  CudaStock& stock_;
  const CudaContext& context_;
  Resource resource_;
  StageClock& clock_;
  CudaEvent marker_;
  cudaStream_t stream_;
  std::mutex spans_mutex_;
  std::deque<std::unique_ptr<Span>> spans_;
  std::vector<std::unique_ptr<Span>> idle_spans_;
};

class CudaDevice final : public Device {
 public:
  CudaDevice(std::shared_ptr<CudaStock> stock, const CudaOptions& options, StageClock& clock)
      : stock_(std::move(stock)),
        options_(options),
        clock_(clock),
        memory_(stock_->memory, 4 << 20),
        pinned_(stock_->pinned, 1 << 20) {}

  [[nodiscard]] bool is_gpu() const override { return true; }
  [[nodiscard]] std::string name() const override { return stock_->facts.name; }

  [[nodiscard]] bool may_read(const void* address, Reader reader) const override {
    if (reader == Reader::kKernel && stock_->facts.reads_pageable_memory) return true;
    const CudaContext::Current current(stock_->context);
    cudaPointerAttributes attributes{};
    if (cudaPointerGetAttributes(&attributes, address) == cudaSuccess) {
      return attributes.type != (reader == Reader::kHost ? cudaMemoryTypeDevice : cudaMemoryTypeUnregistered);
    }
    cudaGetLastError();  // Or the next launch would report it.
    return true;
  }

  std::unique_ptr<Stream> make_stream(Priority priority, const Resource& resource) override {
    if (options_.overlap || streams_.empty()) {
      streams_.push_back((priority == Priority::kHigh ? stock_->urgent_streams : stock_->streams).take());
    }
    return std::make_unique<CudaStream>(*stock_, static_cast<cudaStream_t>(streams_.back().get()), resource, clock_);
  }
  std::unique_ptr<Event> make_event() override {
    return std::make_unique<CudaEvent>(stock_->context, stock_->sleeping_events, options_.patience);
  }

 private:
  void* allocate_bytes(size_t bytes) override { return memory_.allocate(bytes); }
  void* allocate_pinned_bytes(size_t bytes) override { return pinned_.allocate(bytes); }

  std::shared_ptr<CudaStock> stock_;
  CudaOptions options_;
  StageClock& clock_;
  std::vector<Shelf::Loan> streams_;
  Arena memory_;
  Arena pinned_;
};

}  // namespace

std::optional<Card> describe_cuda_device(int index) {
  if (index < 0 || index >= CudaContext::device_count()) return std::nullopt;
  cudaDeviceProp properties{};
  check(cudaGetDeviceProperties(&properties, index), "describing a CUDA device");
  return Card{properties.name, properties.totalGlobalMem, 10 * properties.major + properties.minor};
}

std::unique_ptr<Device> open_cuda_device(const CudaOptions& options, DeviceCache& cache, StageClock& clock) {
  const CudaContext opened(options.index, options.context);
  return std::make_unique<CudaDevice>(
      options.context == nullptr ? cache.stock<CudaStock>(opened.id(), opened) : std::make_shared<CudaStock>(opened),
      options, clock);
}

}  // namespace warpenc::runtime
