#include "encoder/pipeline/collector.h"

#include <algorithm>

#include "cuda/kernels/core/picture.h"

namespace warpenc {
namespace {

CodedPicture without_bytes(const PictureTask& task) {
  CodedPicture coded;
  coded.frame = task.role.frame;
  coded.estimated_bits = static_cast<double>(load<PictureRecord>(task.host_records.get()).bits);
  return coded;
}

}  // namespace

size_t Collector::size_of(const PictureRecord& header) const {
  return first_record_offset(config_.mb_width() * config_.mb_height()) + header.size;
}

void Collector::add(PictureTask task) {
  const auto header = load<PictureRecord>(task.host_records.get());
  if (header.stalled) throw runtime::DeviceError("a kernel gave up waiting for its neighbours");
  if (header.has_bins() || size_of(header) <= task.host_bytes) task.records = nullptr;
  if (!task.settle) outbox_.announce(task.order, without_bytes(task));

  runtime::Client& client = device_.client();
  struct Chore {
    runtime::Client::Errand errand;
    PictureTask task;
  };
  // Pictures this heavy come so slowly that little else needs a core.
  constexpr int64_t kHeavyMbBytes = 200;
  const bool takes_turn = !client.traits().live && header.size < kHeavyMbBytes * client.traits().macroblocks;
  auto finish = [this, &client, takes_turn,
                 chore = std::make_shared<Chore>(Chore{runtime::Client::Errand(client), std::move(task)})] {
    client.attempt([&] {
      if (auto coded = write(chore->task)) outbox_.put(chore->task.order, std::move(*coded));
    });
    if (takes_turn) pass_turn();
  };
  if (takes_turn) return take_turn(std::move(finish));
  client.traits().live ? threads_.post_urgent(std::move(finish)) : threads_.post(std::move(finish));
}

// Pictures come in bursts. If those took every core, the threads that copy frames and launch kernels would wait for
// milliseconds, and the GPU with them.
void Collector::take_turn(std::function<void()> chore) {
  static const int kCores = runtime::usable_cores();
  constexpr int kSpareCores = 4;
  const auto lock = runtime::lock_briefly(mutex_);
  if (writing_ == kCores - std::min(kSpareCores, kCores / 4)) return line_.push_back(std::move(chore));
  threads_.post(std::move(chore));
  ++writing_;
}

void Collector::pass_turn() noexcept {
  std::list<std::function<void()>> dropped;
  const auto lock = runtime::lock_briefly(mutex_);
  if (!line_.empty()) {
    try {
      threads_.post(line_.front());
      dropped.splice(dropped.end(), line_, line_.begin());
      return;
    } catch (const std::bad_alloc&) {
      device_.client().fail();
      dropped.swap(line_);
    }
  }
  --writing_;
}

std::vector<uint8_t> Collector::fetch(const runtime::Block& block, size_t bytes) const {
  std::vector<uint8_t> copy(bytes);
  const auto stream = device_.backend().transfers({device_.client().clock(), {"download queue", 1}});
  stream->download(copy.data(), block.get(), bytes);
  stream->finish();
  stream->report_times();
  return copy;
}

void Collector::side_by_side(int slices, const std::function<void(int)>& write_slice) {
  runtime::Client& client = device_.client();
  threads_.parallel_for(slices, slices, [&](int slice) {
    client.attempt([&] {
      client.clock().time("entropy", {"host threads", threads_.size()}, [&] { write_slice(slice); });
    });
  });
  client.throw_failure();
}

std::optional<CodedPicture> Collector::write(const PictureTask& task) {
  const PictureRole& role = task.role;
  const auto header = load<PictureRecord>(task.host_records.get());
  const int mbs = config_.mb_width() * config_.mb_height();

  if (!task.settle && !outbox_.wants(task.order)) return std::nullopt;
  CodedPicture coded = without_bytes(task);
  coded.type = role.type == PictureType::kI   ? WARPENC_PICTURE_I
               : role.type == PictureType::kP ? WARPENC_PICTURE_P
                                              : WARPENC_PICTURE_B;
  coded.keyframe = role.keyframe;
  coded.qp = static_cast<double>(header.qp_sum) / mbs;
  if (config_.psnr) std::ranges::copy(header.squared_error, coded.squared_error.begin());
  if (config_.recon)
    coded.reconstruction =
        fetch(task.reconstruction, Layout::of(config_.width, config_.height, config_.depth).packed_bytes());
  const std::vector<uint8_t> whole = task.records ? fetch(task.records, size_of(header)) : std::vector<uint8_t>();
  task.write(task.records ? whole.data() : task.host_records.get(), std::bind_front(&Collector::side_by_side, this),
             coded);
  if (!task.settle) return coded;
  if (!task.settle()) return std::nullopt;
  outbox_.announce(task.order, without_bytes(task));  // Only the last round's estimate counts.
  return coded;
}

}  // namespace warpenc
