// Hands each picture of a stream to the engine as soon as its QPs and its references are done. Only then does it take
// memory, which goes back when its kernels end. So memory follows what the device is working on, not what is planned.
#pragma once

#include <algorithm>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include "cuda/kernels/core/deliver.h"
#include "cuda/kernels/input/ingest.h"
#include "cuda/kernels/motion/half_planes.h"
#include "encoder/coding/picture_coder.h"
#include "encoder/coding/picture_parts.h"
#include "encoder/coding/waiting_room.h"
#include "encoder/frames/buffers.h"

namespace warpenc {

// `Coding` has the types Plan (a PictureRole), Planner, Job and Stages, the constants kPredictsFromPictures and
// kMbColocatedBytes, and the functions most_mb_bytes, held_anchors, plan, job and writer. If its kernels can
// binarise, it also has usual_bin_bytes and deliver_bins. h264/codec.cpp shows them.
template <class Coding>
class ChainedCoder final : public PictureCoder {
 public:
  static std::unique_ptr<PictureCoder> make(CoderParts parts) {
    return std::make_unique<ChainedCoder>(std::move(parts));
  }

  explicit ChainedCoder(CoderParts parts)
      : parts_(std::move(parts)),
        config_(parts_.config),
        layout_(parts_.layout),
        device_(parts_.lookahead.device()),
        stages_(parts_.lookahead, layout_, config_),
        groups_(parts_.monitor),
        unwritten_(parts_.monitor),
        waiting_(config_, parts_.capacity, parts_.monitor),
        state_{typename Coding::Planner(config_), {}} {}

  [[nodiscard]] uint64_t bytes(int64_t frames, int kept_groups) const override {
    const Capacity& capacity = parts_.capacity;
    // Anchors wait for each other, but for the one after each keyframe.
    const int anchors_in_work = std::min(capacity.groups, 2 + capacity.frames / config_.keyint);
    const int anchors = Coding::held_anchors(config_) + capacity.groups + kept_groups;
    const size_t reference = Strips::bytes_for(layout_) + Coding::kMbColocatedBytes * layout_.mb_count() +
                             (has_picture() ? layout_.picture_bytes() : 0);
    const size_t work = stages_.bytes() + records_size(most_mb_bytes()) + map_bytes();
    // Half of the B-frames are leaves, and each anchor may have a filtered source.
    return std::min<int64_t>(frames, capacity.in_work + anchors_in_work) * work +
           std::min<int64_t>(config_.bframes > 0 ? frames / 2 + 1 : frames, capacity.in_work + anchors) * reference +
           std::min<int64_t>(frames, capacity.groups) * layout_.picture_bytes();
  }

  [[nodiscard]] bool has_room() const override {
    const bool can_filter = groups_.count() == 0 || waiting_.has_room_to_filter();
    return groups_.count() < parts_.capacity.groups && can_filter &&
           unwritten_.count() + config_.bframes < std::max(parts_.capacity.unwritten, config_.bframes + 1);
  }
  [[nodiscard]] bool all_written() const override { return unwritten_.count() == 0; }

  void code(const Group& group) override {
    const Tally::Token in_flight = groups_.add();
    Pictures pictures;
    for (Plan& plan : Coding::plan(state_.planner, config_, group))
      pictures.push_back(prepare(group, std::move(plan), in_flight));
    for (const auto& picture : pictures) {
      for (const int64_t frame : picture->plan.released) state_.references.erase(frame);
      // The decoder may keep B-frames for longer, but no later group names them.
      if (picture->plan.depth > 0) state_.references.erase(picture->plan.frame);
    }
    // A fade's weights must reach the host first.
    if (config_.zero_latency && !group.may_fade && start_at_once(pictures.front())) return;
    pictures.sort([](const auto& a, const auto& b) { return a->plan.depth < b->plan.depth; });
    parts_.lookahead.hold(std::make_shared<Group>(group));
    waiting_.expect();
    parts_.lookahead.then([this, pictures = std::move(pictures)]() mutable { start_all(waiting_.add(pictures)); });
    parts_.lookahead.submit();
  }

  [[nodiscard]] Checkpoint checkpoint() const override { return state_; }
  void rewind(const Checkpoint& checkpoint) override { state_ = std::any_cast<const State&>(checkpoint); }

 private:
  using Plan = typename Coding::Plan;
  using Job = typename Coding::Job;
  static constexpr bool kCanBinarise = requires { Coding::deliver_bins; };

  struct State {
    typename Coding::Planner planner;
    References references;
  };

  // It keeps all that its kernels read.
  struct Picture {
    Tally::Token group_in_flight;
    Plan plan;
    Group group;
    References references;
    std::shared_ptr<Reference> own;
    PictureTask task;
    std::optional<Slicing> slicing;
    size_t bin_bytes = 0;  // For a macroblock. 0 where its records are delivered.

    [[nodiscard]] SourceFrame& source() const { return group.at(group.place_of(plan.frame)); }
  };
  using Pictures = typename WaitingRoom<Picture>::Pictures;

  [[nodiscard]] bool is_inspected() const { return config_.recon || config_.psnr; }
  [[nodiscard]] bool has_picture() const { return Coding::kPredictsFromPictures || is_inspected(); }

  [[nodiscard]] size_t map_bytes() const { return config_.slice_max_size > 0 ? sizeof(int) * layout_.mb_count() : 0; }
  [[nodiscard]] size_t most_mb_bytes() const { return Coding::most_mb_bytes(config_); }
  [[nodiscard]] size_t usual_mb_bytes(const Plan& plan) const {
    if (config_.lossless) return most_mb_bytes();
    return plan.depth == 0 ? 192 : config_.codec->flat_groups ? 56 : 48;
  }
  [[nodiscard]] size_t records_size(size_t mb_bytes) const {
    return first_record_offset(layout_.mb_count()) + mb_bytes * layout_.mb_count();
  }

  // Binarising takes 4% of a GPU's speed and halves the host's work, for the same bytes. That pays where the host has
  // little to spare, or a live stream waits for it.
  [[nodiscard]] bool host_needs_help() const {
    constexpr double kBusy = 0.4;           // Of the threads. With the copiers, they then begin to share cores.
    constexpr int kSmallMacroblocks = 512;  // Such pictures are bound by their launches.
    if (!device_.backend().is_gpu()) return config_.device == DeviceKind::kCheck;
    return config_.zero_latency || (layout_.mb_count() > kSmallMacroblocks && parts_.threads.load() > kBusy);
  }

  static runtime::Kind kind_of(const Plan& plan) {
    using enum runtime::Kind;
    return plan.type == PictureType::kI ? kIntra : plan.depth == 0 ? kPredicted : kBipredicted;
  }
  [[nodiscard]] std::unique_ptr<runtime::Work> work_for(const Picture& picture) const {
    return std::make_unique<runtime::Work>(device_.client(), kind_of(picture.plan));
  }

  std::shared_ptr<Picture> prepare(const Group& group, Plan plan, const Tally::Token& in_flight) {
    auto picture = std::make_shared<Picture>();
    picture->group_in_flight = in_flight;
    picture->group = plan.depth == 0 ? group : group.with_only(group.place_of(plan.frame));
    for (const auto& list : plan.refs) {
      for (const int64_t frame : list) picture->references.emplace(frame, state_.references.at(frame));
    }
    if (plan.predicted_from || is_inspected()) picture->own = std::make_shared<Reference>();
    if (plan.predicted_from) state_.references[plan.frame] = picture->own;

    PictureTask& task = picture->task;
    task.unwritten = unwritten_.add();
    task.order = pictures_++;
    task.role = plan;
    if constexpr (kCanBinarise) picture->bin_bytes = host_needs_help() ? Coding::usual_bin_bytes(config_, plan) : 0;
    // Records that pass the usual size need a second download.
    task.host_bytes = records_size(std::max(usual_mb_bytes(plan), picture->bin_bytes));
    task.host_records = device_.borrow(task.host_bytes, runtime::Memory::kPinned);
    picture->plan = std::move(plan);
    picture->source().estimated_bits = SourceFrame::kNoEstimate;
    return picture;
  }

  // In the lookahead's own work, which saves a turn between the device and the host.
  bool start_at_once(const std::shared_ptr<Picture>& picture) {
    if (!waiting_.is_ready(*picture)) return false;
    std::unique_ptr<runtime::Work> work = parts_.lookahead.hand_over(kind_of(picture->plan));
    if (work == nullptr) return false;
    start(picture, std::move(work));
    return true;
  }

  // The rest runs on the engine's threads, or after a trial on the pool's.

  void start_all(Pictures ready) {
    for (; !ready.empty(); ready.pop_front()) start(ready.front(), work_for(*ready.front()));
  }

  void take_memory(Picture& picture) const {
    picture.task.records = device_.borrow(records_size(most_mb_bytes()));
    if (config_.recon) picture.task.reconstruction = device_.borrow(layout_.packed_bytes());
    if (!picture.own) return;
    if (has_picture()) picture.own->picture = borrow_picture(device_, layout_);
    picture.own->planes = device_.borrow(Strips::bytes_for(layout_));
    picture.own->colocated = device_.borrow(Coding::kMbColocatedBytes * layout_.mb_count());
  }

  void download(const Picture& picture, const Job& job, runtime::Work& work) const {
    const PictureTask& task = picture.task;
    const auto* head = reinterpret_cast<const PictureRecord*>(task.records.get());
    const Deliver::Job records{task.host_records.get(), head, task.host_bytes, records_size(0), &head->size};
    if constexpr (kCanBinarise) {
      if (picture.bin_bytes > 0) return Coding::deliver_bins(job, records, records_size(most_mb_bytes()), work);
    }
    work.launch<Deliver>(records);
  }

  void tell_estimate(const Picture& picture) const {
    const auto header = load<PictureRecord>(picture.task.host_records.get());
    picture.source().estimated_bits = static_cast<int64_t>(header.bits);
    if (picture.own) picture.own->record_bytes = static_cast<int>(header.size);
  }

  void deliver(const std::shared_ptr<Picture>& picture, const Job& job, runtime::Work& work) {
    download(*picture, job, work);
    work.then([this, picture] {
      tell_estimate(*picture);
      parts_.hand_over(std::move(picture->task));
      if (config_.watches_sizes()) parts_.monitor.poke();
    });
  }

  void retire(std::shared_ptr<Picture>& done) {
    // Nothing reads the anchor before any more, though this group's B-frames may keep it for long.
    if (done->plan.type == PictureType::kP && !config_.watches_sizes()) done->group.at(0).picture_memory = nullptr;
    start_all(waiting_.retire(done));
  }

  // The picture keeps its memory, and is neither a reference nor heard by rate control, until its slices fit.
  void deliver_on_trial(const std::shared_ptr<Picture>& picture, const Job& job, runtime::Work& work) {
    download(*picture, job, work);
    work.then([this, tried = picture]() mutable {
      PictureTask task = tried->task;
      task.settle = [this, tried = std::move(tried)]() mutable {
        if (!tried->slicing->settle()) {
          submit(tried, work_for(*tried));
          return false;
        }
        if (tried->own && tried->plan.type == PictureType::kP) tried->own->borders = tried->slicing->advice();
        tell_estimate(*tried);
        retire(tried);
        if (config_.watches_sizes()) parts_.monitor.poke();
        return true;
      };
      parts_.hand_over(std::move(task));
    });
  }

  const int* upload_map(const Slicing& slicing, runtime::Work& work) const {
    const runtime::Block pinned = device_.borrow(map_bytes(), runtime::Memory::kPinned);
    const runtime::Block starts = device_.borrow(map_bytes());
    slicing.map(reinterpret_cast<int*>(pinned.get()));
    work.hold(pinned);
    work.hold(starts);
    work.launch<Deliver>(Deliver::Job{starts.get(), pinned.get(), map_bytes()});
    return reinterpret_cast<const int*>(starts.get());
  }

  void start(const std::shared_ptr<Picture>& picture, std::unique_ptr<runtime::Work> work) {
    take_memory(*picture);
    if (config_.slice_max_size > 0) {
      const Plan& plan = picture->plan;
      const bool has_guess = plan.type == PictureType::kP && !picture->group.blank;
      picture->slicing.emplace(config_,
                               has_guess ? picture->references.at(plan.refs[0][0])->borders : Slicing::Borders());
    }
    submit(picture, std::move(work));
  }

  void submit(const std::shared_ptr<Picture>& picture, std::unique_ptr<runtime::Work> work) {
    const Plan& plan = picture->plan;
    const SourceFrame& source = picture->source();
    PictureTask& task = picture->task;
    uint8_t* samples = picture->group.filtered ? picture->group.filtered.get() : source.picture;
    Slicing* slicing = picture->slicing ? &*picture->slicing : nullptr;
    const int* slice_starts = slicing != nullptr ? upload_map(*slicing, *work) : nullptr;
    // An anchor's source still serves the lookahead, and rate control may want any again.
    const bool is_last_use =
        slicing == nullptr && (picture->group.filtered || (plan.depth > 0 && !config_.watches_sizes()));
    const PictureParts parts{layout_,
                             picture->group,
                             source,
                             samples,
                             is_last_use ? samples : nullptr,
                             picture->references,
                             picture->own.get(),
                             task.records.get(),
                             slicing,
                             slice_starts};
    Job job = Coding::job(config_, plan, parts);
    task.write = Coding::writer(config_, plan, parts, job);

    work->hold(task.records);
    stages_.code(job, *work);
    // The records leave as early as they can, so that the host works on them while the reference is made.
    if (!is_inspected() && slicing == nullptr) deliver(picture, job, *work);
    if (picture->own) stages_.finish(job, plan.predicted_from, *work);
    if (is_inspected()) {
      work->launch<Inspect>(Inspect::Job{layout_, picture->own->picture.get(), source.picture,
                                         task.reconstruction.get(),
                                         reinterpret_cast<PictureRecord*>(task.records.get())->squared_error});
    }
    if (slicing != nullptr) {
      deliver_on_trial(picture, job, *work);
    } else {
      if (is_inspected()) deliver(picture, job, *work);
      work->then([this, done = picture]() mutable { retire(done); });
    }
    device_.engine().submit(std::move(work));
  }

  CoderParts parts_;
  const Config& config_;
  const Layout& layout_;
  runtime::Device& device_;
  typename Coding::Stages stages_;
  Tally groups_;
  Tally unwritten_;
  WaitingRoom<Picture> waiting_;  // Before the references that it counts.
  State state_;
  int64_t pictures_ = 0;
};

}  // namespace warpenc
