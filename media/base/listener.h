// How a front end follows and stops the work.
#pragma once

#include <cstdint>
#include <string>

namespace warpenc::media {

struct Progress {
  int64_t frames;
  int64_t total;  // An estimate, or 0 where there is none.
  double seconds;
  double kilobits_per_second;
};

class Listener {
 public:
  virtual ~Listener() = default;

  // Something that the user would not expect. It comes from any thread, and may come again for every frame.
  virtual void notice(const std::string& message) = 0;

  // After every packet.
  virtual void progress(const Progress& progress) = 0;

  // Asked often, from any thread. Once it is true it must stay so.
  [[nodiscard]] virtual bool wants_stop() const = 0;
};

}  // namespace warpenc::media
