// One for each device. Its thread gathers the ready work of all encoders into waves, and starts one whenever a track
// is free. Under light load work starts at once, and under heavy load it collects, so that launches grow by themselves.
//
// Work is submitted only when all that it needs is done. So no track ever waits for another, and an encoder that stalls
// holds none of them up.
//
// Starting a wave and reporting its end are *chores*. With small pictures they are more than one thread can do, so when
// several are due at once, a small crew takes all but one.
#pragma once

#include <array>
#include <atomic>
#include <chrono>
#include <condition_variable>
#include <list>
#include <memory>
#include <mutex>
#include <optional>
#include <thread>
#include <vector>

#include "cuda/runtime/budget.h"
#include "cuda/runtime/wave.h"

namespace warpenc::runtime {

class Engine {
 public:
  // Both give the engine that open encoders have, or a new one. The second throws DeviceError with the cause.
  static std::shared_ptr<Engine> on_cpu(const std::shared_ptr<ThreadPool>& threads, bool checked, DeviceCache& cache);
  static std::shared_ptr<Engine> on_cuda(const CudaOptions& options, DeviceCache& cache);

  Engine(std::unique_ptr<Backend> backend, const DeviceCache& cache);
  // All work must be done.
  ~Engine();

  Backend& backend() { return *backend_; }
  Budget& budget() { return budget_; }

  // From any thread.
  void submit(std::unique_ptr<Work> work);
  // Live work is about to come, and should not have to wait for the thread to wake.
  void rouse();

 private:
  using Clock = std::chrono::steady_clock;

  struct Entry {
    std::unique_ptr<Work> work;
    Clock::time_point due;  // The earliest goes first.
  };
  using Line = std::list<Entry>;

  // Each track has one. The side tracks have a second, for a full wave to be queued while the one before is running.
  struct Slot {
    Wave wave;
    std::optional<Kind> kind;
    std::atomic<bool> has_chore = false;  // Meanwhile the wave belongs to whoever does it.
  };
  struct Chore {
    int slot;
    bool is_report;
  };

  void run() noexcept;
  bool take_mail();
  void open_gates();
  [[nodiscard]] bool suits(int slot, const Line& line) const;
  bool fill_wave(int slot);
  void perform(Chore chore) noexcept;
  void delegate(Chore chore) noexcept;
  bool do_chores();
  [[nodiscard]] bool is_idle() const;
  bool rest(Clock::time_point last_progress);

  std::unique_ptr<Backend> backend_;
  Budget budget_;

  std::mutex mutex_;
  std::condition_variable wake_;
  Line mail_;
  std::atomic<bool> has_mail_ = false;
  bool stopping_ = false;
  std::atomic<Clock::time_point> roused_{};

  // The thread's own.
  Line gated_;
  std::array<Line, size_t{2} * kKinds> ready_;  // By kind, and then the same for live clients.
  std::vector<Slot> slots_;
  std::atomic<int> reports_ = 0;  // That are being made.
  std::unique_ptr<ThreadPool> crew_;
  std::thread thread_;
};

}  // namespace warpenc::runtime
