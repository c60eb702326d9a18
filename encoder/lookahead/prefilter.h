// Queues the temporal filter for a group's anchor.
#pragma once

#include <cstdint>
#include <vector>

#include "cuda/kernels/lookahead/temporal_filter.h"
#include "encoder/config/config.h"
#include "encoder/lookahead/analyser.h"
#include "encoder/lookahead/group.h"

namespace warpenc {

class Prefilter {
 public:
  Prefilter(const Config& config, runtime::Queue& queue, Analyser& analyser, const Layout& layout)
      : config_(config), queue_(queue), analyser_(analyser), layout_(layout) {}

  // What it takes on the device while it filters, beside the result.
  static size_t bytes(const Config& config, const Layout& layout);

  // How many frames past a group it reads.
  static int reach(const Config& config) {
    return config.temporal_filter && config.keyint > 1 && !config.zero_latency ? config.efforts.filter_radius : 0;
  }

  // The group's QPs must be queued already.
  void filter(Group& group, int qp_q8);

 private:
  struct Neighbour {
    runtime::Block planes;
    runtime::Block arrays;
    CoarseField field{};
  };
  using Neighbours = std::vector<Neighbour>;

  Neighbour make_neighbour();

  const Config& config_;
  runtime::Queue& queue_;
  Analyser& analyser_;
  Layout layout_;
  std::weak_ptr<Neighbours> neighbours_;  // While queued work has them, later work may too.
};

}  // namespace warpenc
