// Pieces of work, of any encoders, that run together on one track. Wherever several are at the same kernel, their jobs
// go into one launch.
#pragma once

#include <cstdint>
#include <list>
#include <memory>
#include <vector>

#include "cuda/runtime/work.h"

namespace warpenc::runtime {

class Wave {
 public:
  [[nodiscard]] bool is_over() const { return members_.empty(); }

  // It must be over, or not yet started. Each piece ends with a mark.
  void add(std::unique_ptr<Work> work);

  // Queues all the launches. A failure, here or later, ends the wave and fails the clients that have work in it.
  void start(Backend& backend, int track, const Resource& resource) noexcept;

  // Whether the next mark has been passed, and if so report() tells its work of that.
  bool has_news() noexcept;
  void report() noexcept;

 private:
  // A set of the wave's kernels, by their places in kernels_.
  using Kernels = uint64_t;

  struct Outlook {
    Kernels now;
    Kernels later;
  };

  struct Member {
    std::unique_ptr<Work> work;  // Null once it is done.
    size_t outlook = 0;          // Where its steps start in outlooks_.
    size_t next = 0;             // Its first step that is not queued.

    [[nodiscard]] size_t steps_left() const { return work->steps().size() - next; }
  };

  struct Mark {
    std::unique_ptr<Event> event;
    std::vector<std::pair<Member*, const Work::Step*>> steps;
  };

  Kernels set_of(const EntryPoints* kernel);
  void look_ahead();
  [[nodiscard]] const Member* leader() const;
  void queue(const EntryPoints* kernel);
  void abandon() noexcept;
  void end() noexcept;

  std::vector<Member> members_;
  std::unique_ptr<Stream> stream_;
  std::list<Mark> marks_;
  // These only keep their memory from wave to wave.
  std::vector<const EntryPoints*> kernels_;
  std::vector<Outlook> outlooks_;
  std::vector<std::byte> jobs_;
};

}  // namespace warpenc::runtime
