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
constexpr std::chrono::milliseconds kSlack[kKinds] = {500ms, 502ms, 504ms, 510ms};

// A wave is full with the macroblocks of eight 1080p pictures, which fill a GPU for a few milliseconds, or with 16
// pictures. Of the smallest it takes as many as a launch can. A step of the lookahead has small jobs, but of many
// frames unless it is live.
constexpr int kWaveWeight = 8 * 8160;
constexpr int kUsualPictures = 16;
constexpr int kSmallMacroblocks = 512;
constexpr int kMostSteps = 60;
constexpr int kPicturesInAStep = 4;
constexpr int kPartialIntraWaves = 2;

int weight_of(const Work& work) {
  const Client::Traits& traits = work.client().traits();
  const int most_pictures = traits.macroblocks <= kSmallMacroblocks ? kWavePictures : kUsualPictures;
  if (work.kind() != Kind::kLookahead) return std::max(traits.macroblocks, kWaveWeight / most_pictures);
  return std::max(traits.macroblocks * (traits.live ? 1 : kPicturesInAStep), kWaveWeight / kMostSteps);
}

// A GPU cannot wake a thread as quickly as the next wave should start. So the thread polls, and only dozes once
// nothing has happened for a while.
constexpr std::chrono::microseconds kWatch = 500us;
constexpr std::chrono::microseconds kLiveWatch = 3ms;
constexpr std::chrono::microseconds kDoze = 50us;

constexpr int kCrew = 3;
constexpr std::chrono::microseconds kCrewLinger = 50us;

constexpr int kLookaheadTrack = 0;
constexpr int kAnchorTrack = 1;

int side_tracks(const Backend& backend) { return std::max(backend.tracks() - Backend::kUrgentTracks, 0); }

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
      slots_(backend_->tracks() + side_tracks(*backend_)),
      crew_(slots_.size() > 1 ? std::make_unique<ThreadPool>(std::min(kCrew, usable_cores()), kCrewLinger) : nullptr),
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

// A wave that is not full costs as many launches as one that is, so only B-frames, and live work, may take any track
// for one. The urgent tracks are kept for short work that others wait for.
bool Engine::suits(int slot, const Line& line) const {
  const Work& work = *line.front().work;
  const Client::Traits& traits = work.client().traits();
  const int tracks = backend_->tracks();
  const bool is_full = std::ssize(line) * weight_of(work) >= kWaveWeight;
  // A report makes B-frames ready one by one, and they do better together.
  if (reports_ > 0 && work.kind() == Kind::kBipredicted && !is_full) return false;
  if (traits.serial || tracks == 1) return slot == tracks - 1;
  if (slot == kLookaheadTrack) return work.kind() == Kind::kLookahead;
  if (slot == kAnchorTrack) return work.kind() == Kind::kPredicted;
  if (slot >= tracks) return is_full && std::ssize(line) >= kUsualPictures;
  if (is_full || traits.live || work.kind() == Kind::kBipredicted) return true;
  // I-frames are slow and have no track of their own.
  const auto is_intra = [](const Slot& each) { return each.kind == Kind::kIntra; };
  return work.kind() == Kind::kIntra && std::ranges::count_if(slots_, is_intra) < kPartialIntraWaves;
}

bool Engine::fill_wave(int slot) {
  Line* first = nullptr;
  for (Line& line : ready_) {
    if (line.empty() || !suits(slot, line)) continue;
    if (first == nullptr || line.front().due < first->front().due) first = &line;
  }
  if (first == nullptr) return false;

  // A launch's time cannot be divided, so a client that is timed has its waves to itself.
  const auto owner = [](const Work& work) { return work.client().traits().timed ? &work.client() : nullptr; };
  const Client* const timed = owner(*first->front().work);
  slots_[slot].kind = first->front().work->kind();
  for (int room = kWaveWeight; !first->empty() && room > 0 && owner(*first->front().work) == timed;
       first->pop_front()) {
    if (first->front().work->client().has_stopped()) continue;
    room -= weight_of(*first->front().work);
    slots_[slot].wave.add(std::move(first->front().work));
  }
  return true;
}

void Engine::perform(Chore chore) noexcept {
  Slot& slot = slots_[chore.slot];
  if (chore.is_report) {
    slot.wave.report();
    --reports_;
  } else {
    const int track = chore.slot < backend_->tracks() ? chore.slot : chore.slot - side_tracks(*backend_);
    const Resource resources[] = {
        {"lookahead queue", 1}, {"anchor chain", 1}, {"side queues", std::max(side_tracks(*backend_), 1)}};
    slot.wave.start(*backend_, track, resources[std::min(track, Backend::kUrgentTracks)]);
  }
  slot.has_chore = false;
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
  for (int index = 0; index < std::ssize(slots_); ++index) {
    Slot& slot = slots_[index];
    if (slot.has_chore) continue;
    const Chore chore{index, !slot.wave.is_over()};
    if (!chore.is_report) slot.kind.reset();
    if (!(chore.is_report ? slot.wave.has_news() : fill_wave(index))) continue;
    slot.has_chore = true;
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
         std::ranges::all_of(slots_, [](const Slot& slot) { return !slot.has_chore && slot.wave.is_over(); });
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
