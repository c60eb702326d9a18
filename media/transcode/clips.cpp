#include "media/transcode/clips.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <filesystem>
#include <list>
#include <map>
#include <utility>

#include "media/base/errors.h"
#include "media/read/nvdec.h"
#include "media/transcode/clip.h"
#include "media/transcode/decoded_source.h"

namespace warpenc::media {
namespace {

// Files and users round times by up to half a millisecond.
constexpr int64_t kRounding = 500;

std::string name_of_clip(const Job& job, size_t index) {
  std::filesystem::path path(job.output);
  std::string name =
      path.replace_filename(fmt::format("{}-{:04}{}", path.stem().string(), index + 1, path.extension().string()));
  if (identity_of(name) == identity_of(job.input.path))
    throw UsageError(fmt::format("the output '{}' is also the input", name));
  return name;
}

void check_clip_choices(const Job& job) {
  const auto refuse = [](const char* what) { throw UsageError(fmt::format("clips cannot have {}", what)); };
  if (names_a_stream(job.output)) refuse("a pipe or a device as their output");
  if (job.container->is_ladder()) refuse("HLS or DASH as their output");
  if (job.target_size > 0) refuse("a target size");
  if (job.given("pass", "0") != "0") refuse("two passes");
  if (!job.dump_yuv.empty()) refuse("dump-yuv");
  if (job.input.frames != INT64_MAX) refuse("a count of frames: give a duration");
  // So that a name that is taken costs no waiting. How many more there will be shows only later.
  for (size_t index = 0; index < std::max<size_t>(job.clips->ranges.size(), 1); ++index)
    const OutputFile trial(name_of_clip(job, index), job.overwrite);
}

class Cutter {
 public:
  Cutter(const Job& job, DecodedSource& source, Listener& listener)
      : job_(job), plan_(*job.clips), source_(source), listener_(listener) {
    for (size_t index = 0; index < plan_.ranges.size(); ++index) coming_.emplace(plan_.ranges[index].start, index);
  }

  [[nodiscard]] bool wants_more() const { return plan_.ranges.empty() || !coming_.empty() || !open_.empty(); }

  void take(const warpenc_frame& frame) {
    if (!first_pts_) first_pts_ = frame.pts;
    const int64_t time = av_rescale_q(frame.pts - *first_pts_, timebase(), kMicroseconds) + kRounding;
    const bool is_cut = frame.force_keyframe != 0 && time - last_start_ >= plan_.shortest_scene.value_or(0) - kRounding;
    finish_if([&](const Open& open) { return is_cut || time >= open.end; });
    start_clips(time, frame.pts);
    int64_t tracks_from = source_.demuxer()->origin() + av_rescale_q(frame.pts, timebase(), kMicroseconds);
    for (Open& open : open_) {
      open.clip.send(frame);
      tracks_from = std::min(tracks_from, open.clip.needs_tracks_from());
    }
    if (std::exchange(tracks_from_, tracks_from) != tracks_from) source_.demuxer()->skip_tracks_to(tracks_from);
    if (open_.empty() && !coming_.empty())
      source_.skip_to(*first_pts_ + av_rescale_q(coming_.begin()->first, kMicroseconds, timebase()));
  }

  Report finish() {
    finish_if([](const Open&) { return true; });
    for (const auto& [start, index] : coming_) empty_.push_back(index + 1);
    if (!empty_.empty()) {
      std::ranges::sort(empty_);
      throw std::runtime_error(fmt::format("{} has no frame in the time asked for clip {}", source_.demuxer()->name(),
                                           fmt::join(empty_, ", ")));
    }
    report_->encode_seconds = watch_.seconds();
    report_->count(Costs{source_.stage_times()});
    return *report_;
  }

 private:
  struct Open {
    Open(int64_t until, auto&&... arguments) : end(until), clip(std::forward<decltype(arguments)>(arguments)...) {}
    int64_t end;
    Clip clip;
  };

  [[nodiscard]] AVRational timebase() const { return source_.format().timebase; }

  void start_clips(int64_t time, int64_t pts) {
    if (plan_.ranges.empty() && open_.empty()) {
      last_start_ = time;
      start(started_, pts, plan_.every > 0 ? (time / plan_.every + 1) * plan_.every : INT64_MAX);
    }
    while (!coming_.empty() && coming_.begin()->first <= time) {
      const size_t index = coming_.extract(coming_.begin()).mapped();
      const int64_t end = plan_.ranges[index].end;
      time < end ? start(index, pts, end) : empty_.push_back(index + 1);
    }
  }

  void start(size_t index, int64_t pts, int64_t end) {
    const PacketSink seen = [this](const warpenc_packet& packet) { count(packet); };
    const Open& open = open_.emplace_back(end, job_, name_of_clip(job_, index), source_, pts, seen, listener_);
    if (!report_) report_.emplace(output_format(job_, source_.format()), open.clip.encoder().info());
    ++started_;
  }

  // The report takes the clips as one video.
  void count(warpenc_packet packet) {
    packet.pts = std::max<int64_t>(report_->end_pts, 0);
    report_->count(packet);
    const int64_t total = plan_.ranges.empty() ? source_.format().estimated_frames : 0;
    listener_.progress({report_->frames, total, watch_.seconds(), report_->kilobits_per_second()});
  }

  void finish_if(const auto& is_over) {
    for (auto open = open_.begin(); open != open_.end();) {
      if (!is_over(*open)) {
        ++open;
        continue;
      }
      ClipReport& done = report_->clips.emplace_back(open->clip.finish());
      const double first = static_cast<double>(*first_pts_) * av_q2d(timebase());
      done.start -= first;
      done.end -= first;
      Costs costs;
      costs.add_encoder(open->clip.encoder());
      report_->count(costs);
      open = open_.erase(open);
    }
  }

  const Job& job_;
  const Clips& plan_;
  DecodedSource& source_;
  Listener& listener_;
  Stopwatch watch_;
  std::multimap<int64_t, size_t> coming_;  // The ranges that have not begun, by their start.
  std::list<Open> open_;
  std::vector<size_t> empty_;  // The numbers of ranges without a frame.
  size_t started_ = 0;
  std::optional<int64_t> first_pts_;
  int64_t last_start_ = 0;
  int64_t tracks_from_ = INT64_MIN;
  std::optional<Report> report_;
};

}  // namespace

Report cut_clips(const Job& job, Listener& listener) {
  check_clip_choices(job);
  DecodedSource source(job, listener);
  Cutter cutter(job, source, listener);
  source.feed_frames(
      gpu_index(job.devices[0]).has_value(), [&](int64_t) { return cutter.wants_more() && !listener.wants_stop(); },
      [&](const warpenc_frame& frame) { cutter.take(frame); });
  if (listener.wants_stop()) throw Stopped();
  notice_damage(source, listener);
  return cutter.finish();
}

}  // namespace warpenc::media
