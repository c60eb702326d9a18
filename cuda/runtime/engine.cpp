#include "cuda/runtime/engine.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "cuda/runtime/back_off.h"

namespace warpenc::runtime {
namespace {

using namespace std::chrono_literals;

// How long work of each kind yields to what comes after it. Live work yields to none. The lookahead and P-frames come
// next, since each step of theirs waits for the one before. Since all falls due in the end, nothing starves.
constexpr std::chrono::milliseconds kSlack[kKinds] = {20ms, 22ms, 24ms, 30ms};

// A wave is full with as many pictures as one launch takes, or with work that fills a GPU for a few milliseconds.
constexpr int kMostPictures = 16;
constexpr int kMostMacroblocks = 8 * 8160;
// A step of the lookahead has small jobs, but of many frames unless it is live.
constexpr int kMostSteps = 64;
constexpr int kPicturesInAStep = 4;

// A GPU cannot wake a thread as quickly as the next wave should start. So the thread polls, and only dozes once
// nothing has happened for a while.
constexpr std::chrono::microseconds kWatch = 500us;
constexpr std::chrono::microseconds kLiveWatch = 3ms;
constexpr std::chrono::microseconds kDoze = 50us;

constexpr int kCrew = 3;
constexpr std::chrono::microseconds kCrewLinger = 50us;

constexpr int kLookaheadTrack = 0;
constexpr int kAnchorTrack = 1;

}  // namespace

std::shared_ptr<Engine> Engine::on_cpu(const std::shared_ptr<ThreadPool>& threads, bool checked, DeviceCache& cache) {
  return cache.engine({std::nullopt, threads.get(), checked},
                      [&] { return std::make_shared<Engine>(open_cpu_backend(threads, checked, cache), cache); });
}

std::shared_ptr<Engine> Engine::on_cuda(const CudaOptions& options, DeviceCache& cache) {
  return cache.engine({cuda_context_id(options), nullptr, options.context != nullptr},
                      [&] { return std::make_shared<Engine>(open_cuda_backend(options, cache), cache); });
}

Engine::Engine(std::unique_ptr<Backend> backend, const DeviceCache& cache)
    : backend_(std::move(backend)),
      budget_(cache.budget(), backend_->free_bytes()),
      tracks_(backend_->tracks()),
      crew_(tracks_.size() > 1 ? std::make_unique<ThreadPool>(std::min(kCrew, usable_cores()), kCrewLinger) : nullptr),
      thread_(start_thread([this] { run(); })) {}

Engine::~Engine() {
  {
    const auto lock = lock_briefly(mutex_);
    stopping_ = has_mail_ = true;
  }
  wake_.notify_one();
  thread_.join();
}

void Engine::submit(std::unique_ptr<Work> work) {
  work->commit();
  const Clock::time_point now = Clock::now();
  const bool live = work->client().traits().live;
  const Clock::time_point due = live ? now : now + kSlack[static_cast<int>(work->kind())];
  Line letter;
  letter.push_back({std::move(work), due});
  if (live) roused_ = now;
  {
    const auto lock = lock_briefly(mutex_);
    mail_.splice(mail_.end(), letter);
    has_mail_ = true;
  }
  wake_.notify_one();
}

void Engine::rouse() {
  roused_ = Clock::now();
  wake_.notify_one();  // If the thread is just falling asleep and misses this, the work itself wakes it.
}

bool Engine::take_mail() {
  if (!has_mail_) return false;
  const auto lock = lock_briefly(mutex_);
  has_mail_ = stopping_;
  const bool any = !mail_.empty();
  gated_.splice(gated_.end(), mail_);
  return any;
}

void Engine::open_gates() {
  for (auto next = gated_.begin(); next != gated_.end();) {
    const auto entry = next++;
    Client& client = entry->work->client();
    bool may_start = false;
    client.attempt([&] { may_start = entry->work->may_start(); });
    if (client.has_stopped()) {
      gated_.erase(entry);
    } else if (may_start) {
      Line& line = ready_[static_cast<int>(entry->work->kind()) + (client.traits().live ? kKinds : 0)];
      line.splice(line.end(), gated_, entry);
    }
  }
}

// The urgent tracks are kept for short work that others wait for.
bool Engine::suits(int track, const Work& work) const {
  const Client::Traits& traits = work.client().traits();
  if (traits.serial || tracks_.size() == 1) return track + 1 == std::ssize(tracks_);
  if (track == kLookaheadTrack) return work.kind() == Kind::kLookahead;
  if (track == kAnchorTrack) return work.kind() == Kind::kPredicted;
  return true;
}

bool Engine::fill_wave(int track) {
  Line* first = nullptr;
  for (Line& line : ready_) {
    if (line.empty() || !suits(track, *line.front().work)) continue;
    // A report makes B-frames ready one by one, and they do better together.
    if (reports_ > 0 && line.front().work->kind() == Kind::kBipredicted && line.size() < kMostPictures) continue;
    if (first == nullptr || line.front().due < first->front().due) first = &line;
  }
  if (first == nullptr) return false;

  // A launch's time cannot be divided, so a client that is timed has its waves to itself.
  const auto owner = [](const Work& work) { return work.client().traits().timed ? &work.client() : nullptr; };
  const Client* const timed = owner(*first->front().work);
  const bool is_lookahead = first->front().work->kind() == Kind::kLookahead;
  int pieces_left = is_lookahead ? kMostSteps : kMostPictures;
  int room = kMostMacroblocks;
  for (; !first->empty() && pieces_left > 0 && room > 0 && owner(*first->front().work) == timed; first->pop_front()) {
    const Client& client = first->front().work->client();
    if (client.has_stopped()) continue;
    --pieces_left;
    room -= client.traits().macroblocks * (is_lookahead && !client.traits().live ? kPicturesInAStep : 1);
    tracks_[track].wave.add(std::move(first->front().work));
  }
  return true;
}

void Engine::perform(Chore chore) noexcept {
  Track& track = tracks_[chore.track];
  if (chore.is_report) {
    track.wave.report();
    --reports_;
  } else {
    const Resource resources[] = {{"lookahead queue", 1},
                                  {"anchor chain", 1},
                                  {"side queues", std::max(backend_->tracks() - Backend::kUrgentTracks, 1)}};
    track.wave.start(*backend_, chore.track, resources[std::min(chore.track, Backend::kUrgentTracks)]);
  }
  track.has_chore = false;
}

void Engine::delegate(Chore chore) noexcept {
  try {
    crew_->post([this, chore] { perform(chore); });
  } catch (const std::bad_alloc&) {
    perform(chore);
  }
}

// The first chore is kept, since it is on the most urgent track.
bool Engine::do_chores() {
  std::optional<Chore> own;
  for (int index = 0; index < std::ssize(tracks_); ++index) {
    Track& track = tracks_[index];
    if (track.has_chore) continue;
    const Chore chore{index, !track.wave.is_over()};
    if (!(chore.is_report ? track.wave.has_news() : fill_wave(index))) continue;
    track.has_chore = true;
    reports_ += chore.is_report;
    if (own) {
      delegate(chore);
    } else {
      own = chore;
    }
  }
  if (own) perform(*own);
  return own.has_value();
}

bool Engine::is_idle() const {
  return gated_.empty() && std::ranges::all_of(ready_, &Line::empty) &&
         std::ranges::all_of(tracks_, [](const Track& track) { return !track.has_chore && track.wave.is_over(); });
}

// Returns false when it is time to stop.
bool Engine::rest(Clock::time_point last_progress) {
  const auto is_watching = [&] {
    const Clock::time_point now = Clock::now();
    const bool polls = backend_->is_gpu() || !is_idle();
    return polls && (now < last_progress + kWatch || now < roused_.load() + kLiveWatch);
  };
  if (!has_mail_ && is_watching()) {
    std::this_thread::yield();
    return true;
  }
  auto lock = lock_briefly(mutex_);
  if (is_idle()) {
    wake_.wait(lock, [&] { return has_mail_ || is_watching(); });
  } else if (!has_mail_) {
    wake_.wait_for(lock, kDoze);
  }
  return !stopping_;
}

void Engine::run() noexcept {
  for (Clock::time_point last_progress{};;) {
    const bool has_mail = take_mail();
    open_gates();
    if (do_chores() || has_mail) {
      last_progress = Clock::now();
    } else if (!rest(last_progress)) {
      return;
    }
  }
}

}  // namespace warpenc::runtime
