// The caller's thread stages and uploads. All else happens on threads that the encoders share: the scheduler's steps
// and the entropy coding on the context's pool, and the launches on the engine's thread.
#include "encoder/pipeline/pipeline.h"

#include <algorithm>
#include <utility>

#include "encoder/config/codec.h"
#include "encoder/input/intake.h"
#include "encoder/pipeline/collector.h"
#include "encoder/pipeline/scheduler.h"

namespace warpenc {
namespace {

std::shared_ptr<runtime::Engine> open_engine(const Config& config, const std::shared_ptr<runtime::ThreadPool>& threads,
                                             runtime::DeviceCache& cache, const Log& log) {
  if (config.device == DeviceKind::kAuto || config.device == DeviceKind::kCuda) {
    try {
      return runtime::Engine::on_cuda({config.cuda_context, config.device_index}, cache);
    } catch (const runtime::DeviceError& error) {
      if (config.device == DeviceKind::kCuda) throw;
      log(WARPENC_LOG_WARNING, std::string("no usable GPU (") + error.what() + "): encoding on the CPU");
    }
  }
  return runtime::Engine::on_cpu(threads, config.device == DeviceKind::kCheck, cache);
}

}  // namespace

struct Pipeline::Parts {
  Parts(const Config& settings, std::shared_ptr<runtime::ThreadPool> pool, runtime::DeviceCache& cache, const Log& log)
      : config(settings),
        layout(Layout::of(config.width, config.height, config.depth)),
        threads(std::move(pool)),
        engine(open_engine(config, threads, cache, log)),
        capacity(Capacity::of(config, engine->backend().is_gpu())),
        client({layout.mb_count(), config.zero_latency, config.timing, config.timing && !config.overlap},
               [this] {
                 share.set_backlog(false);
                 monitor.poke();
               }),
        monitor(client, *threads, config.notify),
        share(engine->budget(), config.zero_latency, [this] { monitor.poke(); }),
        device(engine, client),
        sources(monitor),
        outbox(config, monitor),
        collector(config, device, *threads, outbox),
        lookahead(std::make_unique<runtime::Queue>(device)),
        coder(config.codec->make_coder({config, *lookahead, monitor, *threads, layout, capacity,
                                        [this](PictureTask task) { collector.add(std::move(task)); }})),
        scheduler(config, layout, *lookahead, monitor, *coder, outbox, [this] { share.set_backlog(false); }),
        intake(config, device, layout, threads->size()),
        lasting_bytes(device.footprint(runtime::Memory::kDevice)) {
    while (!engine->budget().allows(bytes_for(INT32_MAX)) && capacity.narrow()) continue;
    share.set_need(bytes_for(INT32_MAX));
  }

  ~Parts() {
    monitor.forget_wish(Monitor::kToSend);
    monitor.forget_wish(Monitor::kToReceive);
    share.stop_waiting();
    client.close();
    lookahead.reset();  // What waits there holds parts of the rest.
  }

  [[nodiscard]] int most_sources() const { return Scheduler::capacity(config) + capacity.frames; }

  // The most that a stream of so many frames takes on the device.
  [[nodiscard]] uint64_t bytes_for(int64_t frames) const {
    return std::min<int64_t>(frames, most_sources()) * SourceFrame::bytes(layout, Analyser::max_fields(config)) +
           coder->bytes(frames, GroupCoder::kept_groups(config)) + Prefilter::bytes(config, layout) +
           Intake::bytes(layout) + lasting_bytes;
  }

  bool await(Monitor::Wish wish, Monitor::Condition condition) {
    if (config.notify) return monitor.holds_or_notify(wish, std::move(condition));
    monitor.wait(std::move(condition));
    return true;
  }

  // A failure here loses frames, so it ends the stream.
  void attempt(const auto& step) {
    client.attempt(step);
    client.throw_failure();
  }

  void pass_on_frames() {
    attempt([this] { scheduler.add(intake.launch()); });
  }

  const Config config;
  const Layout layout;
  std::shared_ptr<runtime::ThreadPool> threads;
  std::shared_ptr<runtime::Engine> engine;
  Capacity capacity;
  runtime::Client client;
  Monitor monitor;
  runtime::Budget::Share share;
  runtime::Device device;
  Tally sources;
  Outbox outbox;
  Collector collector;
  std::unique_ptr<runtime::Queue> lookahead;
  std::unique_ptr<PictureCoder> coder;
  Scheduler scheduler;
  Intake intake;
  uint64_t lasting_bytes;  // What it takes with no frames.
  int64_t sent = 0;
  bool flushed = false;
};

Pipeline::Pipeline(const Config& config, std::shared_ptr<runtime::ThreadPool> threads, runtime::DeviceCache& cache,
                   const Log& log)
    : parts_(std::make_unique<Parts>(config, std::move(threads), cache, log)),
      device_name_(parts_->engine->backend().name()) {}

Pipeline::~Pipeline() = default;

PipelineFacts Pipeline::facts() const {
  const runtime::Device& device = parts_->device;
  return {device.backend().is_gpu(), device_name_.c_str(), parts_->intake.stager().max_loans(),
          device.footprint(runtime::Memory::kDevice), device.footprint(runtime::Memory::kPinned)};
}

std::vector<StageTime> Pipeline::stage_times() const {
  parts_->intake.finish();
  parts_->monitor.wait([this] { return parts_->scheduler.has_caught_up(); });
  return parts_->client.clock().stages();
}

bool Pipeline::may_read(const void* address, bool on_gpu) const {
  return parts_->engine->backend().may_read(address, on_gpu ? runtime::Reader::kKernel : runtime::Reader::kHost);
}

uint8_t* Pipeline::borrow() { return parts_->intake.stager().borrow(); }

void Pipeline::give_back(const uint8_t* buffer) { parts_->intake.stager().give_back(buffer); }

bool Pipeline::make_room() {
  Parts& parts = *parts_;
  parts.client.throw_failure();
  if (parts.config.zero_latency) parts.engine->rouse();
  while (!parts.share.ask()) {
    if (!parts.await(Monitor::kToSend, [&parts] { return !parts.share.is_waiting(); })) return false;
  }
  if (parts.sources.count() < parts.most_sources()) return true;
  parts.pass_on_frames();
  return parts.await(Monitor::kToSend, [&parts] {
    const bool is_full = parts.sources.count() >= parts.most_sources();
    parts.share.set_backlog(is_full);
    return !is_full;
  });
}

void Pipeline::send(const InputPicture& picture, FrameRequest request) try {
  Parts& parts = *parts_;
  bool is_due = false;
  parts.attempt([&] {
    auto source = std::make_shared<SourceFrame>(parts.device, parts.layout);
    source->in_flight = parts.sources.add();
    source->index = parts.sent++;
    source->request = std::move(request);
    is_due = parts.intake.take(picture, std::move(source));
  });
  if (is_due) parts.pass_on_frames();
  if (is_due && parts.config.zero_latency && !parts.config.notify)
    parts.monitor.wait([&parts] { return parts.scheduler.has_caught_up(); });
} catch (...) {
  give_back(picture.loan);
  throw;
}

void Pipeline::finish_reading() { parts_->intake.finish(); }

void Pipeline::flush() {
  parts_->client.throw_failure();
  parts_->flushed = true;
  parts_->monitor.forget_wish(Monitor::kToSend);
  parts_->share.stop_waiting();
  parts_->share.set_need(parts_->bytes_for(parts_->sent));
  parts_->share.set_backlog(true);
  parts_->scheduler.end();
}

std::string Pipeline::finish() {
  parts_->monitor.wait([this] { return parts_->scheduler.has_ended(); });
  return parts_->scheduler.finish();
}

std::optional<CodedPicture> Pipeline::receive() {
  Parts& parts = *parts_;
  parts.client.throw_failure();
  if (parts.flushed || parts.config.notify)
    parts.await(Monitor::kToReceive, [&parts] { return parts.outbox.has_picture(); });
  return parts.outbox.receive();
}

}  // namespace warpenc
