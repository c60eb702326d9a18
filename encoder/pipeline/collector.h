// Has each picture entropy coded on the shared threads, once its records are on the host.
#pragma once

#include <cstdint>
#include <functional>
#include <list>
#include <mutex>
#include <optional>
#include <vector>

#include "encoder/coding/picture_task.h"
#include "encoder/config/config.h"
#include "encoder/pipeline/outbox.h"

namespace warpenc {

class Collector {
 public:
  Collector(const Config& config, runtime::Device& device, runtime::ThreadPool& threads, Outbox& outbox)
      : config_(config), device_(device), threads_(threads), outbox_(outbox) {}

  // Returns at once.
  void add(PictureTask task);

 private:
  void take_turn(std::function<void()> chore);
  void pass_turn() noexcept;
  [[nodiscard]] size_t size_of(const PictureRecord& header) const;
  [[nodiscard]] std::vector<uint8_t> fetch(const runtime::Block& block, size_t bytes) const;
  std::optional<CodedPicture> write(const PictureTask& task);
  void side_by_side(int slices, const std::function<void(int)>& write_slice);

  const Config& config_;
  runtime::Device& device_;
  runtime::ThreadPool& threads_;
  Outbox& outbox_;

  std::mutex mutex_;
  std::list<std::function<void()>> line_;  // Of pictures that wait for their turn.
  int writing_ = 0;
};

}  // namespace warpenc
