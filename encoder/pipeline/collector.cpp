#include "encoder/pipeline/collector.h"

#include <algorithm>

#include "cuda/kernels/core/portable.h"

namespace warpenc {

Collector::Collector(const Config& config, runtime::Device& device, runtime::ThreadPool& threads,
                     runtime::StageClock& clock, Outbox& outbox, std::function<void()> fail)
    : config_(config),
      threads_(threads),
      clock_(clock),
      outbox_(outbox),
      fail_(std::move(fail)),
      stream_(device.make_stream(runtime::Priority::kHigh, {"download queue", 1})) {
  if (!config.zero_latency) thread_ = std::thread([this] { collect(); });
}

Collector::~Collector() {
  close();
  if (thread_.joinable()) thread_.join();
  std::unique_lock lock(mutex_);
  idle_.wait(lock, [this] { return writing_ == 0; });
}

void Collector::add(PictureTask task) {
  if (config_.zero_latency) return finish(download(std::move(task)));
  tasks_.push(std::move(task));
}

Collector::Downloaded Collector::download(PictureTask task) {
  const std::shared_ptr<Output> held = std::move(task.output);
  const Output& output = *held;
  const HostRecords host_records = *task.host_records;
  output.done->wait();
  task.inputs.clear();
  Downloaded picture{std::move(task), {}, {}};
  const auto header = load<PictureRecord>(host_records.data());
  if (header.stalled) throw runtime::DeviceError("a kernel gave up waiting for its neighbours");
  picture.wanted = outbox_.may_pass(picture.task.order, static_cast<double>(header.bits));
  if (!picture.wanted) return picture;
  const size_t size = first_record_offset(config_.mb_width() * config_.mb_height()) + header.size;
  const auto fetch = [&](std::vector<uint8_t>& to, const uint8_t* from, size_t bytes) {
    to.resize(bytes);
    stream_->download(to.data(), from, bytes);
    stream_->finish();
  };
  if (size > host_records.size()) fetch(picture.records, output.records, size);
  if (config_.recon)
    fetch(picture.reconstruction, output.reconstruction, size_t{3} * config_.width * config_.height / 2);
  return picture;
}

void Collector::collect() {
  try {
    for (;;) post(download(tasks_.pop()));
  } catch (...) {
    fail_();
  }
}

void Collector::post(Downloaded picture) {
  const std::lock_guard lock(mutex_);
  threads_.post([this, shared = std::make_shared<Downloaded>(std::move(picture))] {
    try {
      finish(std::move(*shared));
    } catch (...) {
      fail_();
    }
    const std::lock_guard done(mutex_);
    if (--writing_ == 0) idle_.notify_all();
  });
  ++writing_;
}

// Takes the picture by value, so that its buffer has gone back before the pool can go away.
void Collector::finish(Downloaded picture) {
  const int64_t order = picture.task.order;
  CodedPicture coded = write(std::move(picture));
  outbox_.put(order, std::move(coded));
}

void Collector::side_by_side(int slices, const std::function<void(int)>& write_slice) {
  threads_.parallel_for(slices, slices, [&](int slice) {
    try {
      clock_.time("entropy", {"host threads", threads_.size()}, [&] { write_slice(slice); });
    } catch (...) {
      fail_();
    }
  });
}

CodedPicture Collector::write(Downloaded picture) {
  const PictureRole& role = picture.task.role;
  const uint8_t* records = picture.records.empty() ? picture.task.host_records->data() : picture.records.data();
  const auto header = load<PictureRecord>(records);
  const int mbs = config_.mb_width() * config_.mb_height();

  CodedPicture coded;
  coded.frame = role.frame;
  coded.estimated_bits = static_cast<double>(header.bits);
  if (!picture.wanted) return coded;
  coded.type = role.type == PictureType::kI   ? WARPENC_PICTURE_I
               : role.type == PictureType::kP ? WARPENC_PICTURE_P
                                              : WARPENC_PICTURE_B;
  coded.keyframe = role.keyframe;
  coded.qp = static_cast<double>(header.qp_sum) / mbs;
  if (config_.psnr) std::ranges::copy(header.squared_error, coded.squared_error.begin());
  coded.reconstruction = std::move(picture.reconstruction);
  picture.task.write(records, std::bind_front(&Collector::side_by_side, this), coded);
  return coded;
}

}  // namespace warpenc
