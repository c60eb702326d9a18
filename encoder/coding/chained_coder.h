// The schedule of a stream's pictures. P-frames form a chain on one stream. An I-frame, or a group's B-frames a level
// of the hierarchy at a time, take one of the other streams and run beside the chain.
#pragma once

#include <algorithm>
#include <map>
#include <memory>
#include <span>
#include <vector>

#include "cuda/kernels/input/ingest.h"
#include "encoder/base/pool.h"
#include "encoder/coding/capacity.h"
#include "encoder/coding/picture_coder.h"

namespace warpenc {

struct Reference {
  uint8_t* picture;
  void* colocated;  // What a B-frame's direct mode needs of it.
  std::unique_ptr<runtime::Event> ready;
};

using References = std::map<int64_t, std::shared_ptr<Reference>>;

// What a codec makes a picture's job of.
struct PictureParts {
  const Layout& layout;
  const Group& group;
  const SourceFrame& source;
  const uint8_t* samples;  // The source's, or the temporal filter's.
  const References& references;
  const Reference* own;  // Null where nothing needs the reconstruction.
  uint8_t* records;
};

// `Coding` has the types Plan (a PictureRole), Planner, Job and Stages, the sizes kMbColocatedBytes and
// kMaxMbRecordBytes, and the functions held_references, plan, job and writer. h264/codec.cpp shows them.
template <class Coding>
class ChainedCoder final : public PictureCoder {
 public:
  static std::unique_ptr<PictureCoder> make(const Config& config, runtime::Device& device, const Layout& layout,
                                            const Capacity& capacity) {
    return std::make_unique<ChainedCoder>(config, device, layout, capacity);
  }

  ChainedCoder(const Config& config, runtime::Device& device, const Layout& layout, const Capacity& capacity)
      : config_(config),
        layout_(layout),
        batch_(capacity.batch),
        // The codec's own, those of the pictures in flight, and those of checkpoints.
        reference_pool_(Coding::held_references(config) + (is_inspected() ? capacity.batch : 0) +
                            capacity.in_flight / 3 + capacity.checkpoint_anchors,
                        [&] { return make_reference(device); }),
        anchor_outputs_(std::max(capacity.in_flight / (config.codec->flat_groups ? 2 : 4), 2),
                        [&] { return make_output(device, 192); }),
        b_outputs_(config.bframes > 0 ? capacity.in_flight - capacity.in_flight / 8 : 0,
                   [&] { return make_output(device, 56); }),
        state_{typename Coding::Planner(config), {}} {
    add_queue(device, 1, runtime::Priority::kHigh, {"anchor chain", 1});
    for (int i = 0; i < capacity.b_queues; ++i) {
      add_queue(device, capacity.batch, runtime::Priority::kNormal, {"B-frame queues", capacity.b_queues});
    }
  }

  void code(const Group& group, runtime::Event& planned, const std::function<void(PictureTask)>& hand_over) override {
    std::vector<Picture> pictures;
    for (Plan& plan : Coding::plan(state_.planner, config_, group)) pictures.push_back({std::move(plan), pictures_++});
    const auto level = [](const Picture& picture) { return 2 * picture.plan.depth + !picture.plan.predicted_from; };
    std::ranges::stable_sort(pictures, {}, level);

    References& references = state_.references;
    // An I-frame takes long and leans on nothing, so it runs beside the chain too.
    Queue* queue = group.type == AnchorType::kP ? queues_[0].get() : side_queue();
    queue->stream->wait_for(planned);
    for (const int64_t frame : pictures[0].plan.refs[0]) queue->stream->wait_for(*references.at(frame)->ready);
    for (size_t first = 0, end = 0; first < pictures.size(); first = end) {
      if (first == 1) {
        queue = side_queue();
        // Only anchors are left of the earlier groups, and the newest comes after the QPs.
        for (const auto& [frame, reference] : references) queue->stream->wait_for(*reference->ready);
      }
      while (end < std::min(pictures.size(), first + batch_) && level(pictures[end]) == level(pictures[first])) ++end;
      for (PictureTask& task : code_batch(group, std::span(pictures).subspan(first, end - first), *queue)) {
        hand_over(std::move(task));
      }
    }
    for (const Picture& picture : pictures) {
      for (const int64_t frame : picture.plan.released) references.erase(frame);
      // The decoder may keep B-frames for longer, but no later group names them.
      if (picture.plan.depth > 0) references.erase(picture.plan.frame);
    }
  }

  [[nodiscard]] Checkpoint checkpoint() const override { return state_; }
  void rewind(const Checkpoint& checkpoint) override { state_ = std::any_cast<const State&>(checkpoint); }

  void finish() override {
    for (const auto& queue : queues_) queue->stream->finish();
  }

  void close() override {
    reference_pool_.close();
    anchor_outputs_.close();
    b_outputs_.close();
  }

 private:
  using Plan = typename Coding::Plan;

  struct State {
    typename Coding::Planner planner;
    References references;
  };

  struct Picture {
    Plan plan;
    int64_t order;
  };

  struct Queue {
    std::unique_ptr<runtime::Stream> stream;
    typename Coding::Stages stages;
  };

  [[nodiscard]] bool is_inspected() const { return config_.recon || config_.psnr; }

  Reference make_reference(runtime::Device& device) const {
    return {device.allocate<uint8_t>(layout_.reference_bytes()) + layout_.origin(),
            device.allocate<uint8_t>(Coding::kMbColocatedBytes * layout_.mb_count()), device.make_event()};
  }

  // Records that pass the usual size need a second download, which holds up all the pictures behind.
  Output make_output(runtime::Device& device, size_t usual_mb_bytes) const {
    const size_t index = first_record_offset(layout_.mb_count());
    const size_t usual = index + usual_mb_bytes * layout_.mb_count();
    return {device.allocate<uint8_t>(index + Coding::kMaxMbRecordBytes * layout_.mb_count()),
            device.allocate_pinned<uint8_t>(usual), usual,
            config_.recon ? device.allocate<uint8_t>(layout_.packed_bytes()) : nullptr, device.make_event()};
  }

  void add_queue(runtime::Device& device, int batch, runtime::Priority priority, const runtime::Resource& resource) {
    std::unique_ptr<runtime::Stream> stream = device.make_stream(priority, resource);
    typename Coding::Stages stages(device, *stream, layout_, config_.slices, batch);
    queues_.push_back(std::make_unique<Queue>(Queue{std::move(stream), std::move(stages)}));
  }

  Queue* side_queue() { return queues_[queues_.size() > 1 ? 1 + groups_++ % (queues_.size() - 1) : 0].get(); }

  // Takes the picture's buffers from the pools, which may wait.
  PictureParts gather(const Group& group, PictureTask& task) {
    const PictureRole& role = task.role;
    const int place = group.place_of(role.frame);
    const SourcePtr& source = group.frames[place];
    const bool filtered = place == group.length() && group.filtered;
    task.output = (role.depth == 0 ? anchor_outputs_ : b_outputs_).take();
    task.inputs = {source, group.frames[0], filtered ? group.filtered : nullptr};
    for (const auto& list : role.refs) {
      for (const int64_t frame : list) task.inputs.push_back(state_.references.at(frame));
    }
    const std::shared_ptr<Reference> own = role.predicted_from || is_inspected() ? reference_pool_.take() : nullptr;
    task.inputs.push_back(own);
    if (role.predicted_from) state_.references[role.frame] = own;
    return {layout_,
            group,
            *source,
            filtered ? *group.filtered : source->picture,
            state_.references,
            own.get(),
            task.output->records};
  }

  void download(const Group& group, const PictureTask& task, runtime::Stream& stream) const {
    const Output& output = *task.output;
    if (config_.watches_sizes()) {
      SourceFrame& source = group.at(group.place_of(task.role.frame));
      stream.download(&source.news->estimated_bits, output.records + offsetof(PictureRecord, bits), sizeof(uint64_t));
      stream.record(*source.estimated);
    }
    stream.download(output.host_records, output.records, output.host_capacity);
    stream.record(*output.done);
  }

  std::vector<PictureTask> code_batch(const Group& group, std::span<const Picture> pictures, Queue& queue) {
    std::vector<PictureTask> tasks;
    std::vector<typename Coding::Job> jobs;
    std::vector<Inspect::Job> inspections;
    for (const auto& [plan, order] : pictures) {
      PictureTask& task = tasks.emplace_back(PictureTask{order, static_cast<const PictureRole&>(plan), {}, {}, {}});
      const PictureParts parts = gather(group, task);
      task.write = Coding::writer(config_, plan, jobs.emplace_back(Coding::job(config_, plan, parts)));
      if (!is_inspected()) continue;
      inspections.push_back({layout_, parts.own->picture, parts.source.picture, task.output->reconstruction,
                             reinterpret_cast<PictureRecord*>(parts.records)->squared_error});
    }
    const PictureRole& first = tasks[0].role;
    queue.stages.code(jobs, first.predicted_from, [&] {
      if (first.depth == 0) queue.stream->record(*state_.references.at(first.frame)->ready);
    });
    queue.stream->template launch<Inspect>(inspections);
    for (const PictureTask& task : tasks) download(group, task, *queue.stream);
    return tasks;
  }

  const Config& config_;
  Layout layout_;
  int batch_;
  Pool<Reference> reference_pool_;
  Pool<Output> anchor_outputs_;
  Pool<Output> b_outputs_;
  State state_;
  std::vector<std::unique_ptr<Queue>> queues_;  // The anchors' comes first.
  int64_t pictures_ = 0;
  size_t groups_ = 0;
};

}  // namespace warpenc
