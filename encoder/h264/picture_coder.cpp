#include "encoder/h264/picture_coder.h"

#include <algorithm>
#include <cstdlib>
#include <iterator>

#include "cuda/kernels/h264/pack.h"
#include "cuda/kernels/ingest.h"
#include "encoder/h264/level.h"
#include "encoder/h264/sei.h"
#include "encoder/lookahead/fade.h"

namespace warpenc::h264 {
namespace {

// Records that pass the usual size need a second download, which holds up all the pictures behind.
Output make_output(const Config& config, runtime::Device& device, const Layout& layout, size_t usual_mb_bytes) {
  const size_t index = first_record_offset(layout.mb_count());
  const size_t usual = index + usual_mb_bytes * layout.mb_count();
  return {device.allocate<uint8_t>(index + size_t{kMaxMbRecordBytes} * layout.mb_count()),
          device.allocate_pinned<uint8_t>(usual), usual,
          config.recon ? device.allocate<uint8_t>(layout.packed_bytes()) : nullptr, device.make_event()};
}

const Effort& effort_for(const Efforts& efforts, const PicturePlan& plan) {
  if (plan.type == SliceType::kB) return plan.predicted_from ? efforts.b : efforts.leaf;
  return plan.type == SliceType::kI ? efforts.intra : efforts.anchor;
}

// List 1's share of a bi-prediction under implicit weights (clause 8.4.2.3.1), from the distances to the references.
int implicit_weight(int64_t past, int64_t future) {
  const int tb = static_cast<int>(std::min<int64_t>(kPocPerFrame * past, 127));
  const int td = static_cast<int>(std::min<int64_t>(kPocPerFrame * (past + future), 127));
  return ((tb * ((16384 + td / 2) / td) + 32) >> 6) >> 2;
}

// How many 256ths larger the step is at a QP that is this much higher.
int step_ratio_q8(int higher_q8, int most) {
  higher_q8 = std::clamp(higher_q8, 0, most << 8);
  const int whole = higher_q8 >> 8;
  return step_q8(4 + whole) + ((step_q8(5 + whole) - step_q8(4 + whole)) * (higher_q8 & 255) >> 8);
}

// Past the highest QP, bits are made as much dearer as they would be at the QP that was wanted. Chroma's QP stops at
// 39, so near 51 its errors would outweigh luma's 16 to 1, and take the few bits that there are.
CostModel under_pressure(CostModel model, const SourceFrame& source) {
  const int step = step_ratio_q8(source.excess_qp_q8, 18);
  for (int* lambda : {&model.lambda, &model.level_lambda, &model.intra_level_lambda})
    *lambda = *lambda * step * step >> 16;
  model.satd_lambda = model.satd_lambda * step >> 8;
  const int chroma_step = step_ratio_q8(source.steered_qp_q8 - 42 * 256, 12);
  model.chroma_price = chroma_step * chroma_step >> 8;
  model.chroma_weight = 256 * 256 / model.chroma_price;
  return model;
}

}  // namespace

PictureCoder::PictureCoder(const Config& config, runtime::Device& device, const Layout& layout,
                           const Capacity& capacity)
    : config_(config),
      layout_(layout),
      batch_(capacity.batch),
      planner_(config),
      // Those that the decoder holds, a group's own, those of the pictures in flight, and those of checkpoints.
      reference_pool_(sequence_limits(config).buffer_frames + 2 * config.bframes / 3 + 1 +
                          (config.recon || config.psnr ? capacity.batch : 0) + capacity.in_flight / 3 +
                          capacity.unsettled_groups,
                      [&] {
                        return Reference{device.allocate<uint8_t>(layout.reference_bytes()) + layout.origin(),
                                         device.allocate<uint8_t>(layout.mb_count()), device.make_event()};
                      }),
      anchor_outputs_(std::max(capacity.in_flight / 4, 2), [&] { return make_output(config, device, layout, 192); }),
      b_outputs_(config.bframes > 0 ? capacity.in_flight - capacity.in_flight / 8 : 0,
                 [&] { return make_output(config, device, layout, 56); }) {
  queues_.push_back(std::make_unique<StageQueue>(device, layout, config.slices, 1, runtime::Priority::kHigh,
                                                 runtime::Resource{"anchor chain", 1}));
  for (int i = 0; i < capacity.b_queues; ++i) {
    queues_.push_back(std::make_unique<StageQueue>(device, layout, config.slices, capacity.batch,
                                                   runtime::Priority::kNormal,
                                                   runtime::Resource{"B-frame queues", capacity.b_queues}));
  }
}

FrameJob PictureCoder::job_for(const PicturePlan& plan, const SourceFrame& source) const {
  FrameJob job{};
  job.layout = layout_;
  job.type = plan.type;
  job.cabac = config_.cabac;
  job.transform_8x8 = config_.transform_8x8;
  job.deblock = config_.deblock;
  job.lowest_pcm = config_.profile != Profile::kHigh;
  job.alpha_offset = static_cast<int8_t>(2 * config_.deblock_alpha);
  job.beta_offset = static_cast<int8_t>(2 * config_.deblock_beta);
  job.chroma_qp_offset = static_cast<int8_t>(config_.chroma_qp_offset);
  job.max_vertical_vector = std::min(4 * max_vertical_vector(config_.level) - 1, Mv::kLimit);
  job.slices = config_.slices;

  job.source = source.picture;
  job.qps = source.qps;
  job.qp_sums = source.qp_sums;
  job.effort = effort_for(config_.efforts, plan);
  job.model = under_pressure(config_.tuning.model, source);
  job.estimates = config_.watches_sizes();

  if (plan.type == SliceType::kB) job.colocated_still = references_.at(plan.refs[1][0])->still;
  for (int list = 0; list < 2; ++list) {
    for (const int64_t frame : plan.refs[list]) {
      const int ref = job.ref_count[list]++;
      if (ref == 0) job.seeds[list] = source.field_to(frame)->vectors;
      job.refs[list][ref] = references_.at(frame)->picture;
      job.distances[list][ref] = static_cast<uint8_t>(std::min<int64_t>(std::abs(frame - plan.frame), 255));
    }
  }
  for (int past = 0; past < job.ref_count[0]; ++past) {
    for (int future = 0; future < job.ref_count[1]; ++future) {
      job.bi_weights[past][future] =
          config_.weighted_b ? implicit_weight(job.distances[0][past], job.distances[1][future]) : 32;
    }
  }
  return job;
}

void PictureCoder::code_batch(const Group& group, std::span<PictureTask> tasks, StageQueue& queue) {
  runtime::Stream& stream = queue.stream();
  const bool inspected = config_.recon || config_.psnr;
  const bool predicted_from = tasks[0].plan.predicted_from;
  std::vector<FrameJob> jobs;
  std::vector<Inspect::Job> inspections;
  for (PictureTask& task : tasks) {
    const int place = group.place_of(task.plan.frame);
    const SourcePtr& source = group.frames[place];
    FrameJob& job = jobs.emplace_back(job_for(task.plan, *source));
    job.bare = group.bare;
    job.refreshed = group.refreshed;
    if (group.starts_wave) task.plan.messages.push_back(recovery_point(config_.wave_frames() - 1));
    task.plan.keyframe |= group.starts_wave;
    std::ranges::copy(source->request.sei, std::back_inserter(task.plan.messages));
    task.output = (task.plan.depth == 0 ? anchor_outputs_ : b_outputs_).take();
    task.inputs = {source, group.frames[0]};
    if (place == group.length() && group.filtered) {
      job.source = *group.filtered;
      task.inputs.push_back(group.filtered);
    }
    if (const auto fade = place == group.length() && group.may_fade ? measured_fade(*source) : std::nullopt) {
      job.weighted = true;
      task.weights = job.weights = fade->weights;
    }
    job.records = task.output->records;
    for (const auto& list : task.plan.refs) {
      for (const int64_t frame : list) task.inputs.push_back(references_.at(frame));
    }
    if (!predicted_from && !inspected) continue;
    const std::shared_ptr<Reference> own = reference_pool_.take();
    task.inputs.push_back(own);
    if (predicted_from) references_[task.plan.frame] = own;
    job.picture = own->picture;
    job.still = own->still;
    inspections.push_back({layout_, own->picture, source->picture, task.output->reconstruction,
                           reinterpret_cast<PictureRecord*>(job.records)->squared_error});
  }

  queue.code(jobs);
  if (predicted_from || inspected) queue.finish_pictures(jobs, predicted_from);
  if (predicted_from && tasks[0].plan.depth == 0) stream.record(*references_.at(tasks[0].plan.frame)->ready);
  queue.pack(jobs);
  if (inspected) stream.launch<Inspect>(inspections);
  for (PictureTask& task : tasks) {
    if (config_.watches_sizes()) {
      SourceFrame& source = group.at(group.place_of(task.plan.frame));
      stream.download(&source.news->estimated_bits, task.output->records + offsetof(PictureRecord, bits),
                      sizeof(uint64_t));
      stream.record(*source.estimated);
    }
    stream.download(task.output->host_records, task.output->records, task.output->host_capacity);
    stream.record(*task.output->done);
  }
}

void PictureCoder::code(const Group& group, runtime::Event& planned,
                        const std::function<void(PictureTask)>& hand_over) {
  std::vector<PicturePlan> plans =
      group.type == AnchorType::kIdr
          ? std::vector{planner_.plan_idr()}
          : planner_.plan_group(group.length(), group.type == AnchorType::kI ? SliceType::kI : SliceType::kP);
  std::vector<PictureTask> tasks;
  std::vector<int64_t> released;
  for (PicturePlan& plan : plans) {
    released.insert(released.end(), plan.released.begin(), plan.released.end());
    tasks.push_back({pictures_++, std::move(plan), {}, nullptr, {}});
  }
  const auto level = [](const PictureTask& task) { return 2 * task.plan.depth + !task.plan.predicted_from; };
  std::ranges::stable_sort(tasks, {}, level);

  // An I-frame takes long and leans on nothing, so it runs beside the chain too.
  const auto side_queue = [&] { return queues_[queues_.size() > 1 ? 1 + groups_++ % (queues_.size() - 1) : 0].get(); };
  StageQueue* queue = group.type == AnchorType::kP ? queues_[0].get() : side_queue();
  queue->stream().wait_for(planned);
  for (const int64_t frame : tasks[0].plan.refs[0]) queue->stream().wait_for(*references_.at(frame)->ready);
  for (size_t first = 0, end = 0; first < tasks.size(); first = end) {
    if (first == 1) {
      queue = side_queue();
      // Only anchors are left of the earlier groups, and the newest comes after the QPs.
      for (const auto& [frame, reference] : references_) queue->stream().wait_for(*reference->ready);
    }
    while (end < std::min(tasks.size(), first + batch_) && level(tasks[end]) == level(tasks[first])) ++end;
    code_batch(group, std::span(tasks).subspan(first, end - first), *queue);
    for (size_t i = first; i < end; ++i) hand_over(std::move(tasks[i]));
  }
  for (const int64_t frame : released) references_.erase(frame);
  // The decoder may keep B-frames for longer, but no later group names them.
  for (int place = 1; place < group.length(); ++place) references_.erase(group.frames[place]->index);
}

void PictureCoder::rewind(const Checkpoint& checkpoint) {
  planner_ = checkpoint.planner;
  references_ = checkpoint.references;
}

void PictureCoder::finish() {
  for (const auto& queue : queues_) queue->stream().finish();
}

void PictureCoder::close() {
  reference_pool_.close();
  anchor_outputs_.close();
  b_outputs_.close();
}

}  // namespace warpenc::h264
