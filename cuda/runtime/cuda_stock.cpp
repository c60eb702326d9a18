#include "cuda/runtime/cuda_stock.h"

#include "cuda/runtime/cuda_probe.h"
#include "cuda/runtime/error.h"

namespace warpenc::runtime {
namespace {

GpuFacts examine(const CudaContext& context) {
  cudaDeviceProp properties{};
  context.call("describing the GPU", [&] { return cudaGetDeviceProperties(&properties, context.device()); });
  const std::string name = properties.name;
  const std::string capability = std::to_string(properties.major) + "." + std::to_string(properties.minor);
  if (10 * properties.major + properties.minor < 75) {
    throw DeviceError(name + " has compute capability " + capability + ", and warpenc needs 7.5 or later");
  }
  const std::string loading = "loading this build's kernels on " + name + ", of compute capability " + capability;
  context.call(loading.c_str(), load_probe_kernel);
  size_t free_bytes = 0;
  size_t all_bytes = 0;
  context.call("describing the GPU", [&] { return cudaMemGetInfo(&free_bytes, &all_bytes); });
  return {name, properties.pageableMemoryAccess != 0, free_bytes};
}

// `create` takes the address of the handle to fill in, and a size.
template <class Store = Shelf, class Handle>
Store store_of(const CudaContext& context, const char* doing, auto create, cudaError_t (*destroy)(Handle)) {
  return {[&context, doing, create](size_t bytes) -> void* {
            Handle handle = nullptr;
            context.call(doing, [&] { return create(&handle, bytes); });
            return handle;
          },
          [&context, destroy](void* handle) { context.clean_up([&] { destroy(static_cast<Handle>(handle)); }); }};
}

Slabs pinned_slabs(const CudaContext& context) {
  const auto create = [](void** memory, size_t bytes) { return cudaHostAlloc(memory, bytes, cudaHostAllocDefault); };
  return store_of<Slabs>(context, "pinning host memory", create, cudaFreeHost);
}

Shelf stream_shelf(const CudaContext& context, int priority) {
  const auto create = [priority](cudaStream_t* stream, size_t /*bytes*/) {
    return cudaStreamCreateWithPriority(stream, cudaStreamNonBlocking, priority);
  };
  return store_of(context, "making a stream", create, cudaStreamDestroy);
}

Shelf event_shelf(const CudaContext& context, unsigned flags) {
  const auto create = [flags](cudaEvent_t* event, size_t /*bytes*/) { return cudaEventCreateWithFlags(event, flags); };
  return store_of(context, "making an event", create, cudaEventDestroy);
}

}  // namespace

CudaHeap::CudaHeap(const CudaContext& context) : context_(context) {
  int has_pools = 0;
  context.call("describing the GPU",
               [&] { return cudaDeviceGetAttribute(&has_pools, cudaDevAttrMemoryPoolsSupported, context.device()); });
  if (has_pools == 0) return;
  cudaMemPoolProps pool{};
  pool.allocType = cudaMemAllocationTypePinned;
  pool.location = {cudaMemLocationTypeDevice, context.device()};
  context.call("making a stream", [&] { return cudaStreamCreateWithFlags(&stream_, cudaStreamNonBlocking); });
  context.call("making a memory pool", [&] {
    const cudaError_t result = cudaMemPoolCreate(&pool_, &pool);
    if (result != cudaSuccess) cudaStreamDestroy(stream_);
    return result;
  });
}

CudaHeap::~CudaHeap() {
  if (pool_ == nullptr) return;
  context_.clean_up([&] {
    cudaStreamSynchronize(stream_);
    cudaStreamDestroy(stream_);
    cudaMemPoolDestroy(pool_);
  });
}

void* CudaHeap::allocate(size_t bytes) {
  void* memory = nullptr;
  context_.call("allocating GPU memory", [&] {
    if (pool_ == nullptr) return cudaMalloc(&memory, bytes);
    const cudaError_t result = cudaMallocFromPoolAsync(&memory, bytes, pool_, stream_);
    return result == cudaSuccess ? cudaStreamSynchronize(stream_) : result;  // Any stream may use it from here on.
  });
  return memory;
}

void CudaHeap::free(void* memory) {
  context_.clean_up([&] { pool_ == nullptr ? cudaFree(memory) : cudaFreeAsync(memory, stream_); });
}

void CudaHeap::release() {
  if (pool_ == nullptr) return;
  context_.clean_up([&] {
    cudaStreamSynchronize(stream_);
    cudaMemPoolTrimTo(pool_, 0);
  });
}

CudaStock::CudaStock(const CudaContext& cuda_context)
    : context(cuda_context),
      facts(examine(context)),
      heap(context),
      memory([this](size_t bytes) { return heap.allocate(bytes); }, [this](void* block) { heap.free(block); }),
      slabs(pinned_slabs(context)),
      pinned([this](size_t bytes) { return slabs.allocate(bytes); }, [this](void* block) { slabs.free(block); }),
      streams(stream_shelf(context, 0)),
      urgent_streams(stream_shelf(context, -1)),
      sleeping_events(event_shelf(context, cudaEventDisableTiming | cudaEventBlockingSync)),
      spinning_events(event_shelf(context, cudaEventDisableTiming)),
      timing_events(event_shelf(context, cudaEventDefault)) {}

uint64_t CudaStock::trim() {
  uint64_t freed = 0;
  for (Shelf* shelf :
       {&memory, &pinned, &streams, &urgent_streams, &sleeping_events, &spinning_events, &timing_events}) {
    freed += shelf->trim();
  }
  heap.release();
  return freed;
}

}  // namespace warpenc::runtime
