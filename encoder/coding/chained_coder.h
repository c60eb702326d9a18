// The schedule of a stream's pictures. P-frames form a chain on one stream. An I-frame, or a group's B-frames a level
// of the hierarchy at a time, take one of the other streams and run beside the chain.
#pragma once

#include <algorithm>
#include <map>
#include <memory>
#include <span>
#include <vector>

#include "cuda/kernels/core/deliver.h"
#include "cuda/kernels/input/ingest.h"
#include "cuda/kernels/motion/half_planes.h"
#include "encoder/base/pool.h"
#include "encoder/coding/capacity.h"
#include "encoder/coding/picture_coder.h"

namespace warpenc {

struct Reference {
  uint8_t* picture;  // Null unless the codec predicts from it, or it is inspected.
  uint8_t* planes;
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

// `Coding` has the types Plan (a PictureRole), Planner, Job and Stages, the constants kPredictsFromPictures,
// kMbColocatedBytes and kMaxMbRecordBytes, and the functions held_anchors, plan, job and writer. h264/codec.cpp shows
// them.
template <class Coding>
class ChainedCoder final : public PictureCoder {
 public:
  static std::unique_ptr<PictureCoder> make(const Config& config, runtime::Device& device, const Layout& layout,
                                            const Capacity& capacity) {
    return std::make_unique<ChainedCoder>(config, device, layout, capacity);
  }

  ChainedCoder(const Config& config, runtime::Device& device, const Layout& layout, const Capacity& capacity)
      : config_(config),
        device_(device),
        layout_(layout),
        batch_(capacity.batch),
        anchors_(Coding::held_anchors(config) + capacity.anchors, [this] { return make_reference(); }),
        outputs_(capacity.in_flight, [this] { return make_output(); }),
        anchor_records_(capacity.anchor_records, [this] { return make_host_records(192); }),
        b_records_(capacity.b_records, [this] { return make_host_records(config_.codec->flat_groups ? 56 : 48); }),
        state_{typename Coding::Planner(config), {}} {
    if (config.zero_latency) {
      anchors_.fill();
      outputs_.fill();
      anchor_records_.fill();
    }
    add_queue(runtime::Priority::kHigh, {"anchor chain", 1});
    for (int i = 0; i < capacity.side_queues; ++i)
      add_queue(runtime::Priority::kNormal, {"side queues", capacity.side_queues});
  }

  void code(const Group& group, runtime::Event& planned, const std::function<void(PictureTask)>& hand_over) override {
    std::vector<Picture> pictures;
    for (Plan& plan : Coding::plan(state_.planner, config_, group)) pictures.push_back({std::move(plan), pictures_++});
    const auto level = [](const Picture& picture) { return 2 * picture.plan.depth + !picture.plan.predicted_from; };
    std::ranges::stable_sort(pictures, {}, level);

    References& references = state_.references;
    Queue* queue = anchor_queue(group);
    queue->stream->wait_for(planned);
    for (const int64_t frame : pictures[0].plan.refs[0]) queue->stream->wait_for(*references.at(frame)->ready);
    for (size_t first = 0, end = 0; first < pictures.size(); first = end) {
      if (first == 1) {
        queue = side_queue();
        queue->references_in_use = 0;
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
    anchors_.close();
    outputs_.close();
    anchor_records_.close();
    b_records_.close();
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
    // For B-frames. Only their own group leans on them, and the stream puts the next group after it.
    std::vector<std::shared_ptr<Reference>> references{};
    size_t references_in_use = 0;
  };

  [[nodiscard]] bool is_inspected() const { return config_.recon || config_.psnr; }

  [[nodiscard]] Reference make_reference() const {
    const bool has_picture = Coding::kPredictsFromPictures || is_inspected();
    return {has_picture ? device_.allocate<uint8_t>(layout_.picture_bytes()) + layout_.origin() : nullptr,
            device_.allocate<uint8_t>(Strips::of(layout_).bytes()),
            device_.allocate<uint8_t>(Coding::kMbColocatedBytes * layout_.mb_count()), device_.make_event()};
  }

  std::shared_ptr<Reference> next_reference(Queue& queue) const {
    if (queue.references_in_use == queue.references.size())
      queue.references.push_back(std::make_shared<Reference>(make_reference()));
    return queue.references[queue.references_in_use++];
  }

  [[nodiscard]] size_t records_size(size_t mb_bytes) const {
    return first_record_offset(layout_.mb_count()) + mb_bytes * layout_.mb_count();
  }

  [[nodiscard]] Output make_output() const {
    return {device_.allocate<uint8_t>(records_size(Coding::kMaxMbRecordBytes)),
            config_.recon ? device_.allocate<uint8_t>(layout_.packed_bytes()) : nullptr, device_.make_event()};
  }

  // Records that pass the usual size need a second download, which holds up all the pictures behind.
  [[nodiscard]] HostRecords make_host_records(size_t usual_mb_bytes) const {
    return {device_.allocate_pinned<uint8_t>(records_size(usual_mb_bytes)), records_size(usual_mb_bytes)};
  }

  void add_queue(runtime::Priority priority, const runtime::Resource& resource) {
    std::unique_ptr<runtime::Stream> stream = device_.make_stream(priority, resource);
    typename Coding::Stages stages(device_, *stream, layout_, config_.slices);
    queues_.push_back(std::make_unique<Queue>(Queue{std::move(stream), std::move(stages)}));
  }

  Queue* side_queue() { return queues_[queues_.size() > 1 ? 1 + groups_++ % (queues_.size() - 1) : 0].get(); }

  // An I-frame takes long and leans on nothing, so it runs beside the chain too. Where keyframes come often, each
  // starts a short chain of its own.
  Queue* anchor_queue(const Group& group) {
    if (group.type != AnchorType::kP) return last_anchor_queue_ = side_queue();
    return Capacity::has_short_chains(config_) ? last_anchor_queue_ : queues_[0].get();
  }

  // Takes the picture's buffers from the pools, which may wait.
  PictureParts gather(const Group& group, Queue& queue, PictureTask& task) {
    const PictureRole& role = task.role;
    const int place = group.place_of(role.frame);
    const SourcePtr& source = group.frames[place];
    const bool filtered = place == group.length() && group.filtered;
    task.output = outputs_.take();
    task.host_records = (role.depth == 0 ? anchor_records_ : b_records_).take();
    task.inputs = {source, group.frames[0], filtered ? group.filtered : nullptr};
    for (const auto& list : role.refs) {
      for (const int64_t frame : list) task.inputs.push_back(state_.references.at(frame));
    }
    std::shared_ptr<Reference> own;
    if (role.predicted_from || is_inspected()) own = role.depth == 0 ? anchors_.take() : next_reference(queue);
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

  void download(const Group& group, std::span<const PictureTask> tasks, runtime::Stream& stream) const {
    std::vector<Deliver::Job> estimates;
    std::vector<Deliver::Job> records;
    for (const PictureTask& task : tasks) {
      const auto* head = reinterpret_cast<const PictureRecord*>(task.output->records);
      estimates.push_back(
          {&group.at(group.place_of(task.role.frame)).news->estimated_bits, &head->bits, sizeof head->bits});
      records.push_back({task.host_records->data(), head, task.host_records->size(), records_size(0), &head->size});
    }
    if (config_.watches_sizes()) {
      stream.launch<Deliver>(estimates);
      for (const PictureTask& task : tasks) stream.record(*group.at(group.place_of(task.role.frame)).estimated);
    }
    stream.launch<Deliver>(records);
    for (const PictureTask& task : tasks) stream.record(*task.output->done);
  }

  std::vector<PictureTask> code_batch(const Group& group, std::span<const Picture> pictures, Queue& queue) {
    std::vector<PictureTask> tasks;
    std::vector<typename Coding::Job> jobs;
    std::vector<Inspect::Job> inspections;
    for (const auto& [plan, order] : pictures) {
      PictureTask& task = tasks.emplace_back(PictureTask{order, static_cast<const PictureRole&>(plan), {}, {}, {}, {}});
      const PictureParts parts = gather(group, queue, task);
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
    download(group, tasks, *queue.stream);
    if (first.depth > 0 && !first.predicted_from && is_inspected()) queue.references_in_use -= tasks.size();
    return tasks;
  }

  const Config& config_;
  runtime::Device& device_;
  Layout layout_;
  int batch_;
  Pool<Reference> anchors_;
  Pool<Output> outputs_;
  Pool<HostRecords> anchor_records_;
  Pool<HostRecords> b_records_;
  State state_;
  std::vector<std::unique_ptr<Queue>> queues_;  // The anchors' comes first.
  Queue* last_anchor_queue_ = nullptr;
  int64_t pictures_ = 0;
  size_t groups_ = 0;
};

}  // namespace warpenc
