// Launches of one encoder that all run in order: its lookahead's. They are noted down until submit(), and each lot goes
// to the engine when the one before is done.
#pragma once

#include <functional>
#include <list>
#include <memory>
#include <mutex>
#include <span>

#include "cuda/runtime/device.h"

namespace warpenc::runtime {

// One thread at a time may use it.
class Queue final : public Launcher {
 public:
  explicit Queue(Device& device) : device_(device) {}

  [[nodiscard]] Device& device() const { return device_; }

  void run(const EntryPoints& kernel, const void* jobs, int count) override { open().run(kernel, jobs, count); }
  void clear(void* memory, size_t bytes) { launch<Fill>(Fill::Job{memory, bytes}); }
  // The bytes are copied at once. `to` must have room for whole words.
  void upload(void* to, std::span<const std::byte> bytes);

  // As Work's.
  void start_after(std::shared_ptr<Event> event) { open().start_after(std::move(event)); }
  void hold(std::shared_ptr<void> resource) { open().hold(std::move(resource)); }
  void then(std::function<void()> callback) { open().then(std::move(callback)); }

  void submit();
  // In place of that: the caller adds work of this kind, and submits it. Null while earlier work is under way.
  std::unique_ptr<Work> hand_over(Kind kind);

 private:
  Work& open();
  void submit_next();

  Device& device_;
  std::unique_ptr<Work> open_;
  std::mutex mutex_;
  bool running_ = false;  // The engine has a lot.
  std::list<std::unique_ptr<Work>> waiting_;
};

}  // namespace warpenc::runtime
