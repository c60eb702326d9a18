// Sums the time of each stage, from any thread.
#pragma once

#include <chrono>
#include <mutex>
#include <string_view>
#include <vector>

namespace warpenc::runtime {

// What a stage occupies while it runs, and how many of those there are.
struct Resource {
  const char* name;
  int parallelism;
};

struct StageTime {
  const char* name;
  const char* resource;
  double seconds;
  int parallelism;
};

class StageClock {
 public:
  explicit StageClock(bool running) : running_(running) {}

  [[nodiscard]] bool running() const { return running_; }

  void add(const char* name, const Resource& resource, double seconds) {
    const std::lock_guard lock(mutex_);
    for (StageTime& stage : stages_) {
      if (std::string_view(stage.name) == name && std::string_view(stage.resource) == resource.name) {
        stage.seconds += seconds;
        return;
      }
    }
    stages_.push_back({name, resource.name, seconds, resource.parallelism});
  }

  // Times work that is done when the call returns.
  void time(const char* name, const Resource& resource, const auto& work) {
    const auto start = std::chrono::steady_clock::now();
    work();
    if (running_) add(name, resource, std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
  }

  [[nodiscard]] std::vector<StageTime> stages() const {
    const std::lock_guard lock(mutex_);
    return stages_;
  }

 private:
  bool running_;
  mutable std::mutex mutex_;
  std::vector<StageTime> stages_;
};

// To whom a stream reports the time of its work, and as what.
struct Timing {
  StageClock& clock;
  Resource resource;
};

}  // namespace warpenc::runtime
