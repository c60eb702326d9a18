// Queues the temporal filter for a group's anchor.
#pragma once

#include <cstdint>
#include <vector>

#include "cuda/kernels/lookahead/temporal_filter.h"
#include "cuda/runtime/device.h"
#include "encoder/base/pool.h"
#include "encoder/config/config.h"
#include "encoder/lookahead/analyser.h"
#include "encoder/lookahead/group.h"

namespace warpenc {

class Prefilter {
 public:
  // `in_flight` is how many filtered frames may be in use at once.
  Prefilter(const Config& config, runtime::Device& device, runtime::Stream& stream, Analyser& analyser,
            const Layout& layout, int in_flight);

  // How many frames past a group it reads.
  static int reach(const Config& config) {
    return config.temporal_filter && config.keyint > 1 && !config.zero_latency ? config.efforts.filter_radius : 0;
  }

  // The group's QPs must be queued already.
  void filter(Group& group, int qp_q8);

  void close() { pictures_.close(); }

 private:
  struct Neighbour {
    uint8_t* planes;
    CoarseField field;
  };

  const Config& config_;
  runtime::Stream& stream_;
  Analyser& analyser_;
  Layout layout_;
  std::vector<Neighbour> neighbours_;
  Pool<uint8_t*> pictures_;
};

}  // namespace warpenc
