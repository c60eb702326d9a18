// Puts finished pictures in order. Where sizes are watched, a group leaves only whole, and through the buffer's gate.
#pragma once

#include <condition_variable>
#include <cstdint>
#include <deque>
#include <map>
#include <mutex>
#include <optional>

#include "encoder/pipeline/buffer_gate.h"

namespace warpenc {

// Once it is closed, calls that would wait throw Stopped.
class Outbox {
 public:
  explicit Outbox(const Config& config);

  // Before any picture of the group is put.
  void expect(Delivery delivery);
  // Takes each picture's estimate, in order. False for one that is sure to be dropped, and so needs no bytes.
  bool may_pass(int64_t order, double estimated_bits);
  void put(int64_t order, CodedPicture picture);

  // On the oldest group that has not been asked about. After a refusal, it also waits for all later groups that are
  // expected, and drops them.
  Verdict verdict();

  // With no group expected. From the first, accepted pictures are kept back until they are dropped or released.
  void hold();
  void drop_held();
  void release_held();

  std::optional<CodedPicture> receive(bool wait);
  void close();

 private:
  bool release_next();
  void wait_until(std::unique_lock<std::mutex>& lock, const auto& holds);

  std::optional<BufferGate> gate_;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::map<int64_t, CodedPicture> finished_;
  int64_t next_ = 0;  // The order of the first picture that is neither ready nor dropped.
  std::deque<Delivery> expected_;
  bool doomed_ = false;  // The pictures from now on follow one that is to be refused.
  std::deque<Verdict> verdicts_;
  std::deque<CodedPicture> ready_;
  std::optional<BufferGate> gate_at_hold_;
  std::vector<CodedPicture> held_;
  bool closed_ = false;
};

}  // namespace warpenc
