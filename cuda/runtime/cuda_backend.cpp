#include <list>
#include <utility>
#include <vector>

#include "cuda/runtime/backend.h"
#include "cuda/runtime/cuda_stock.h"

namespace warpenc::runtime {
namespace {

class CudaEvent final : public Event {
 public:
  CudaEvent(const CudaContext& context, Shelf& shelf, cudaStream_t stream) : context_(context), event_(shelf.take()) {
    context_.call("recording an event", [&] { return cudaEventRecord(handle(), stream); });
  }

  bool is_done() override {
    bool done = false;
    context_.call("waiting for the GPU", [&] {
      const cudaError_t result = cudaEventQuery(handle());
      done = result == cudaSuccess;
      return result == cudaErrorNotReady ? cudaSuccess : result;
    });
    return done;
  }
  void wait() override {
    context_.call("waiting for the GPU", [&] { return cudaEventSynchronize(handle()); });
  }
  [[nodiscard]] cudaEvent_t handle() const { return static_cast<cudaEvent_t>(event_.get()); }

 private:
  const CudaContext& context_;
  Shelf::Loan event_;
};

class CudaStream final : public Stream {
 public:
  CudaStream(CudaStock& stock, void* stream, const Timing& timing)
      : stock_(stock), context_(stock.context), timing_(timing), stream_(static_cast<cudaStream_t>(stream)) {}

  void run(const EntryPoints& kernel, const void* jobs, int count) override {
    timed(kernel.name, [&] { return kernel.gpu(stream_, jobs, count); });
  }
  void upload(void* device, const void* host, size_t bytes) override {
    timed("upload", [&] { return cudaMemcpyAsync(device, host, bytes, cudaMemcpyHostToDevice, stream_); });
  }
  void download(void* host, const void* device, size_t bytes) override {
    timed("download", [&] { return cudaMemcpyAsync(host, device, bytes, cudaMemcpyDeviceToHost, stream_); });
  }

  std::unique_ptr<Event> record(Waiting waiting) override {
    Shelf& shelf = waiting == Waiting::kSleeps ? stock_.sleeping_events : stock_.spinning_events;
    return std::make_unique<CudaEvent>(context_, shelf, stream_);
  }
  void wait_for(Event& event) override {
    context_.call("ordering streams",
                  [&] { return cudaStreamWaitEvent(stream_, static_cast<CudaEvent&>(event).handle()); });
  }

  void report_times() override {
    for (; !spans_.empty() && spans_.front().end.is_done(); spans_.pop_front()) {
      const Span& span = spans_.front();
      float milliseconds = 0;
      context_.call("timing a stage",
                    [&] { return cudaEventElapsedTime(&milliseconds, span.start.handle(), span.end.handle()); });
      timing_.clock.add(span.name, timing_.resource, milliseconds / 1000.0);
    }
  }
  void drain() noexcept override {
    context_.clean_up([&] { cudaStreamSynchronize(stream_); });
  }

 private:
  struct Span {
    const char* name;
    CudaEvent start;
    CudaEvent end;
  };

  void timed(const char* name, const auto& enqueue) {
    if (!timing_.clock.running()) return context_.call(name, enqueue);
    report_times();
    CudaEvent start(context_, stock_.timing_events, stream_);
    context_.call(name, enqueue);
    spans_.push_back({name, std::move(start), {context_, stock_.timing_events, stream_}});
  }

  CudaStock& stock_;
  const CudaContext& context_;
  Timing timing_;
  cudaStream_t stream_;
  std::list<Span> spans_;
};

class CudaBackend final : public Backend {
 public:
  explicit CudaBackend(std::shared_ptr<CudaStock> stock)
      : stock_(std::move(stock)), transfers_(stock_->urgent_streams.take()) {
    for (int i = 0; i < kTracks; ++i)
      tracks_.push_back((i < kUrgentTracks ? stock_->urgent_streams : stock_->streams).take());
  }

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

  [[nodiscard]] uint64_t free_bytes() const override { return stock_->facts.free_bytes; }

  Shelf::Loan take(Memory memory, size_t bytes, uint64_t ceiling) override {
    return memory == Memory::kDevice ? stock_->memory.take(bytes, ceiling) : stock_->pinned.take(bytes);
  }

  [[nodiscard]] int tracks() const override { return kTracks; }
  std::unique_ptr<Stream> track(int index, const Timing& timing) override {
    return foreign(tracks_[index].get(), timing);
  }
  std::unique_ptr<Stream> transfers(const Timing& timing) override { return foreign(transfers_.get(), timing); }
  std::unique_ptr<Stream> foreign(void* cuda_stream, const Timing& timing) override {
    return std::make_unique<CudaStream>(*stock_, cuda_stream, timing);
  }

 private:
  static constexpr int kTracks = 7;  // With the transfers, as many streams as the driver runs independently.

  std::shared_ptr<CudaStock> stock_;
  Shelf::Loan transfers_;
  std::vector<Shelf::Loan> tracks_;
};

}  // namespace

std::optional<Card> describe_cuda_device(int index) {
  if (index < 0 || index >= CudaContext::device_count()) return std::nullopt;
  cudaDeviceProp properties{};
  check(cudaGetDeviceProperties(&properties, index), "describing a CUDA device");
  return Card{properties.name, properties.totalGlobalMem, 10 * properties.major + properties.minor};
}

uint64_t cuda_context_id(const CudaOptions& options) { return CudaContext(options.index, options.context).id(); }

std::unique_ptr<Backend> open_cuda_backend(const CudaOptions& options, DeviceCache& cache) {
  const CudaContext opened(options.index, options.context);
  return std::make_unique<CudaBackend>(options.context == nullptr ? cache.stock<CudaStock>(opened.id(), opened)
                                                                  : std::make_shared<CudaStock>(opened));
}

}  // namespace warpenc::runtime
