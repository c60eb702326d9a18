// The caller's thread stages and uploads. The scheduler's thread runs the lookahead and queues each picture's kernels.
// The collector's thread waits for them and posts the entropy coding. Only the pools hold any of them back.
// At zero latency there is nothing to overlap, and waking a thread takes time, so the caller's does all three jobs.
#include "encoder/pipeline/pipeline.h"

#include <chrono>
#include <thread>
#include <utility>

#include "encoder/coding/capacity.h"
#include "encoder/config/codec.h"
#include "encoder/input/intake.h"
#include "encoder/lookahead/fade.h"
#include "encoder/lookahead/frame_types.h"
#include "encoder/pipeline/group_coder.h"

namespace warpenc {
namespace {

std::unique_ptr<runtime::Device> open_device(const Config& config, runtime::ThreadPool& threads,
                                             runtime::DeviceCache& cache, runtime::StageClock& clock, const Log& log) {
  if (config.device == DeviceKind::kAuto || config.device == DeviceKind::kCuda) {
    try {
      const std::chrono::milliseconds patience(config.zero_latency ? 4 : 0);
      return runtime::open_cuda_device({config.cuda_context, config.device_index, patience, config.overlap}, cache,
                                       clock);
    } catch (const runtime::DeviceError& error) {
      if (config.device == DeviceKind::kCuda) throw;
      log(WARPENC_LOG_WARNING, std::string("no usable GPU (") + error.what() + "): encoding on the CPU");
    }
  }
  return runtime::open_cpu_device(threads, config.device == DeviceKind::kCheck, cache, clock);
}

}  // namespace

struct Pipeline::Parts {
  Parts(const Config& settings, std::shared_ptr<runtime::ThreadPool> pool, runtime::DeviceCache& cache, const Log& log)
      : config(settings),
        layout(Layout::of(config.width, config.height)),
        threads(std::move(pool)),
        clock(config.timing),
        device(open_device(config, *threads, cache, clock, log)),
        capacity(Capacity::of(config, device->is_gpu())),
        sources(make_sources()),
        intake(config, *device, layout, threads->size(), clock),
        lookahead(device->make_stream(runtime::Priority::kHigh, {"lookahead queue", 1})),
        analyser(*device, *lookahead, layout, config.efforts.coarse_rounds),
        frame_types(config, analyser),
        qp_planner(config, *device, *lookahead, layout),
        prefilter(config, *device, *lookahead, analyser, layout, capacity.anchors),
        coder(config.codec->make_coder(config, *device, layout, capacity)),
        outbox(config),
        collector(config, *device, *threads, clock, outbox, [this] { fail(); }),
        groups(config, *device, {*lookahead, qp_planner, prefilter, *coder, collector, outbox}) {
    if (config.zero_latency) sources.fill();
    if (!config.zero_latency) scheduler = std::jthread([this] { schedule(); });
  }

  ~Parts() { stop(); }

  Pool<SourceFrame> make_sources() {
    const int count = FrameTypes::capacity(config) + QpPlanner::capacity(config) + GroupCoder::capacity(config) +
                      (capacity.defers_groups ? config.bframes + 1 : 0) + capacity.in_flight;
    FrameNews* pinned = device->allocate_pinned<FrameNews>(count);
    return {count,
            [this, pinned]() mutable { return SourceFrame(*device, layout, Analyser::max_fields(config), pinned++); }};
  }

  void plan(Group group) {
    if (group.may_fade) measure_fade(*lookahead, layout, group.anchor(), group.at(0));
    group.usual_qp_q8 = groups.usual_qp_q8(group);
    qp_planner.add(std::move(group));
  }

  void pass_on_groups(bool ended) {
    while (std::optional<Group> group = qp_planner.next(ended)) groups.add(std::move(*group));
  }

  // Takes the next frame, or null at the end, and queues all that this makes ready.
  void advance(SourcePtr frame) {
    const bool ended = frame == nullptr;
    if (!ended) frame_types.add(std::move(frame));
    while (frame_types.can_begin(ended)) {
      frame_types.begin();
      // Queueing the last span's kernels hides the wait for this one's costs.
      pass_on_groups(false);
      if (!ended) groups.advance(false);  // Rate control does best with the whole ending before it.
      for (Group& group : frame_types.end()) plan(std::move(group));
    }
    if (!ended && capacity.defers_groups && frame_types.wants_costs()) return;
    pass_on_groups(ended);
    groups.advance(ended);
  }

  void schedule() {
    try {
      while (SourcePtr frame = arrivals.pop()) advance(std::move(frame));
      advance(nullptr);
    } catch (...) {
      fail();
    }
  }

  // Turns being stopped into its cause.
  auto guarded(const auto& call) {
    try {
      return call();
    } catch (const Stopped&) {
      const std::lock_guard lock(failure_mutex);
      std::rethrow_exception(failure);
    }
  }

  void submit(SourcePtr frame) {
    if (!config.zero_latency) return arrivals.push(std::move(frame));
    guarded([&] { advance(std::move(frame)); });
  }

  // Keeps the exception that is being handled, if it is the first, and wakes every thread.
  void fail() {
    {
      const std::lock_guard lock(failure_mutex);
      if (!failure) failure = std::current_exception();
    }
    stop();
  }

  void stop() {
    sources.close();
    arrivals.close();
    prefilter.close();
    coder->close();
    collector.close();
    outbox.close();
  }

  const Config config;
  const Layout layout;
  std::shared_ptr<runtime::ThreadPool> threads;
  runtime::StageClock clock;
  std::mutex failure_mutex;
  std::exception_ptr failure;
  std::unique_ptr<runtime::Device> device;
  Capacity capacity;
  Pool<SourceFrame> sources;
  Intake intake;
  Channel<SourcePtr> arrivals;  // Null marks the end.
  int64_t sent = 0;
  std::unique_ptr<runtime::Stream> lookahead;
  Analyser analyser;
  FrameTypes frame_types;
  QpPlanner qp_planner;
  Prefilter prefilter;
  std::unique_ptr<PictureCoder> coder;
  Outbox outbox;
  Collector collector;
  GroupCoder groups;
  std::jthread scheduler;
};

Pipeline::Pipeline(const Config& config, std::shared_ptr<runtime::ThreadPool> threads, runtime::DeviceCache& cache,
                   const Log& log)
    : parts_(std::make_unique<Parts>(config, std::move(threads), cache, log)), device_name_(parts_->device->name()) {}

Pipeline::~Pipeline() = default;

PipelineFacts Pipeline::facts() const {
  const runtime::Device& device = *parts_->device;
  return {device.is_gpu(), device_name_.c_str(), parts_->intake.stager().max_loans(), device.device_bytes(),
          device.pinned_bytes()};
}

std::vector<StageTime> Pipeline::stage_times() const {
  parts_->intake.finish();
  parts_->lookahead->finish();
  parts_->coder->finish();
  return parts_->clock.stages();
}

bool Pipeline::may_read(const void* address, bool on_gpu) const {
  return parts_->device->may_read(address, on_gpu ? runtime::Reader::kKernel : runtime::Reader::kHost);
}

uint8_t* Pipeline::borrow() { return parts_->intake.stager().borrow(); }

void Pipeline::give_back(const uint8_t* buffer) { parts_->intake.stager().give_back(buffer); }

void Pipeline::send(const InputPicture& picture, FrameRequest request) try {
  SourcePtr source = parts_->guarded([&] { return parts_->sources.take(); });
  source->index = parts_->sent;
  source->request = std::move(request);
  parts_->intake.take(picture, *source);
  ++parts_->sent;
  parts_->submit(std::move(source));
} catch (...) {
  give_back(picture.loan);
  throw;
}

void Pipeline::finish_reading() { parts_->intake.finish(); }

void Pipeline::flush() { parts_->submit(nullptr); }

std::string Pipeline::finish() {
  if (parts_->scheduler.joinable()) parts_->scheduler.join();
  receive(false);  // Throws if the scheduler failed.
  return parts_->groups.finish();
}

std::optional<CodedPicture> Pipeline::receive(bool wait) {
  return parts_->guarded([&] { return parts_->outbox.receive(wait); });
}

}  // namespace warpenc
