#include "python/batch.h"

#include <algorithm>
#include <chrono>

namespace warpenc::python {
namespace {

int64_t pixels_of(const Batch::Job& job) {
  return job.opening ? int64_t{job.opening->format.width} * job.opening->format.height : 0;
}

// A forked child has none of the threads that the pool would wait for.
void stop(std::unique_ptr<media::WorkerPool>& pool, pid_t owner) {
  getpid() == owner ? pool.reset() : static_cast<void>(pool.release());  // NOLINT(bugprone-unused-return-value)
}

}  // namespace

// A GPU is full once it has 80 clips, or the pixels of some sixteen 1080p pictures, to choose from, and a CPU with a
// few clips.
bool Batch::is_full() {
  constexpr size_t kLeastClips = 4;
  constexpr size_t kMostClips = 80;
  constexpr int64_t kFillingPixels = int64_t{16} * 1920 * 1080;
  const std::lock_guard lock(mutex_);
  if (most_ > 0) return running_.size() >= most_;
  return running_.size() >= kLeastClips && (!on_gpu_ || running_.size() >= kMostClips || pixels_ >= kFillingPixels);
}

void Batch::submit(Job job) {
  if (!pool_) throw std::invalid_argument("the batch is closed");
  const std::lock_guard lock(mutex_);
  pool_->grow_to(running_.size() + 1);
  pixels_ += pixels_of(job);
  on_gpu_ |= job.recording->on_gpu() || std::ranges::any_of(job.frames, &Frames::on_gpu);
  pool_->post([this, place = running_.insert(running_.end(), std::move(job))] { run(place); });
}

void Batch::run(std::list<Job>::iterator job) {
  Recording& recording = *job->recording;
  try {
    for (const auto& frames : job->frames) {
      for (int first = 0; first < frames->count();)
        first = recording.send(*job->opening, *frames, first, frames->count(), {});
    }
    while (recording.finish()) continue;
    recording.keep_bytes();
  } catch (...) {
    recording.give_up(std::current_exception());
  }
  const std::lock_guard lock(mutex_);
  on_gpu_ |= recording.on_gpu();
  pixels_ -= pixels_of(*job);
  ended_.splice(ended_.end(), running_, job);
  changed_.notify_one();
}

void Batch::wait() {
  constexpr std::chrono::milliseconds kPatience{50};
  std::unique_lock lock(mutex_);
  changed_.wait_for(lock, kPatience, [&] { return !ended_.empty() || running_.empty(); });
}

std::vector<int64_t> Batch::collect() {
  std::list<Job> ended;
  {
    const std::lock_guard lock(mutex_);
    ended.swap(ended_);
  }
  std::vector<int64_t> numbers;
  numbers.reserve(ended.size());
  for (const Job& job : ended) numbers.push_back(job.number);
  return numbers;
}

void Batch::close(bool gives_up) {
  if (gives_up && getpid() == process_) {
    const std::lock_guard lock(mutex_);
    for (const Job& job : running_) job.recording->interrupt();
  }
  stop(pool_, process_);
}

Dealer::~Dealer() { stop(pool_, process_); }

std::vector<int> Dealer::deal(const std::vector<Recording*>& recordings, const Opening& opening, const Frames& frames) {
  // More than there are cores, since a send may wait for the GPU.
  constexpr size_t kMostThreads = 32;
  const int count = static_cast<int>(recordings.size());
  std::vector<char> stands_out(count);
  std::atomic<int> next = 0;
  const auto work = [&] {
    for (int place = next++; place < count; place = next++) {
      Recording& recording = *recordings[place];
      if (recording.has_failed()) continue;
      try {
        recording.send(opening, frames, place, place + 1, {});
      } catch (...) {
        recording.give_up(std::current_exception());
      }
      stands_out[place] = recording.has_failed() || recording.has_warnings();
    }
  };
  std::vector<std::future<double>> shares(std::min(recordings.size(), kMostThreads));
  pool_->grow_to(shares.size());
  for (auto& share : shares) share = pool_->post(work);
  for (const auto& share : shares) share.wait();
  std::vector<int> places;
  for (int place = 0; place < count; ++place) {
    if (stands_out[place]) places.push_back(place);
  }
  return places;
}

}  // namespace warpenc::python
