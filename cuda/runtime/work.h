// Launches that are noted down, for the engine to run in order: a picture's, or a step of the lookahead.
#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include "cuda/kernels/core/fill.h"
#include "cuda/runtime/backend.h"
#include "cuda/runtime/client.h"

namespace warpenc::runtime {

// Only work of one kind shares launches, since all in a wave wait for its slowest.
enum class Kind { kLookahead, kPredicted, kIntra, kBipredicted };
inline constexpr int kKinds = 4;

class Work final : public Launcher {
 public:
  // A launch, or without a kernel a *mark*: a point whose passing is reported.
  struct Step {
    const EntryPoints* kernel;
    size_t first;  // Where its jobs start, or the number of its callback.
    int count;
  };

  Work(Client& client, Kind kind) : client_(client), kind_(kind) {
    steps_.reserve(kUsualSteps);
    jobs_.reserve(kUsualBytes);
  }

  void run(const EntryPoints& kernel, const void* jobs, int count) override {
    const auto* bytes = static_cast<const std::byte*>(jobs);
    const size_t first = jobs_.size();
    jobs_.insert(jobs_.end(), bytes, bytes + count * kernel.job_bytes);
    steps_.push_back({&kernel, first, count});
  }

  // It starts only after the event.
  void start_after(std::shared_ptr<Event> event) { gate_ = std::move(event); }

  // Keeps something until the last launch is done.
  void hold(std::shared_ptr<void> resource) { held_.push_back(std::move(resource)); }

  // Once all so far is done, one of the engine's threads calls it, so it must be quick. An exception fails the client.
  // It is dropped if the client has stopped.
  void then(std::function<void()> callback) {
    callbacks_.push_back(std::move(callback));
    steps_.push_back({nullptr, callbacks_.size() - 1, 0});
  }

  void become(Kind kind) { kind_ = kind; }

  // The rest is for the engine.
  [[nodiscard]] Client& client() const { return client_; }
  [[nodiscard]] Kind kind() const { return kind_; }
  [[nodiscard]] bool may_start() const { return gate_ == nullptr || gate_->is_done(); }
  [[nodiscard]] const std::vector<Step>& steps() const { return steps_; }
  [[nodiscard]] const std::byte* jobs_of(const Step& launch) const { return jobs_.data() + launch.first; }

  // Makes it end with a mark, and the client wait for it.
  void commit() {
    if (steps_.empty() || steps_.back().kernel != nullptr) then([] {});
    errand_.emplace(client_);
  }

  void report(const Step& mark) noexcept {
    if (&mark == &steps_.back()) held_.clear();
    client_.attempt(callbacks_[mark.first]);
    callbacks_[mark.first] = nullptr;
  }

 private:
  static constexpr size_t kUsualSteps = 32;
  static constexpr size_t kUsualBytes = 16 << 10;

  std::optional<Client::Errand> errand_;  // First, so that it ends last.
  Client& client_;
  Kind kind_;
  std::shared_ptr<Event> gate_;
  std::vector<Step> steps_;
  std::vector<std::byte> jobs_;
  std::vector<std::function<void()>> callbacks_;
  std::vector<std::shared_ptr<void>> held_;
};

}  // namespace warpenc::runtime
