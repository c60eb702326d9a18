// Chooses keyframes and groups of B-frames, a span of frames at a time.
#pragma once

#include <array>
#include <cstdint>
#include <deque>
#include <map>
#include <utility>
#include <vector>

#include "encoder/config/config.h"
#include "encoder/lookahead/analyser.h"
#include "encoder/lookahead/fade.h"
#include "encoder/lookahead/group.h"

namespace warpenc {

class FrameTypes {
 public:
  FrameTypes(const Config& config, Analyser& analyser);

  // The most frames that it keeps.
  static int capacity(const Config& config);

  // How many frames before an anchor it may still search.
  static int hindsight();

  void add(SourcePtr frame) { frames_.push_back(std::move(frame)); }

  // How many more frames begin() needs. `ended` says that no more will come.
  [[nodiscard]] int missing(bool ended) const;
  [[nodiscard]] bool can_begin(bool ended) const { return missing(ended) == 0; }

  // The first starts the analysis of the next span. The second waits for it, and gives its groups.
  void begin();
  Task<std::vector<Group>> end();

  // Whether end() has anything to wait for.
  [[nodiscard]] bool wants_costs() const;

 private:
  // Places count from the last anchor.
  [[nodiscard]] SourceFrame& at(int place) const { return *frames_[anchor_ + place]; }
  [[nodiscard]] const Moments& moments_at(int place) const { return moments_.at(at(place).index); }
  [[nodiscard]] int waiting() const { return static_cast<int>(frames_.size()) - anchor_ - 1; }

  [[nodiscard]] bool needs_idr(const SourceFrame& frame) const;
  void schedule_refresh(Group& group) const;
  void ask_b(const Split& split, bool kept);
  void analyse(int length);
  Task<> collect();
  [[nodiscard]] bool continues_fade(int place) const;
  [[nodiscard]] int fading(int past, int future) const;
  void search_anchor(int past, int place);
  [[nodiscard]] int64_t p_cost(int past, int place) const;
  [[nodiscard]] int64_t in_terms_of(int place, int64_t cost, int64_t intra_cost) const;
  [[nodiscard]] bool differs(int64_t inter_cost, int place) const;
  [[nodiscard]] bool affords_intra(const SourceFrame& frame) const;
  [[nodiscard]] bool may_be_cut(int place) const;
  Task<bool> is_cut(int place);
  int64_t choose_anchors(int past, int future, std::vector<int>& anchors) const;
  Group take(int length, AnchorType type);

  const Config& config_;
  Analyser& analyser_;
  std::deque<SourcePtr> frames_;  // A few that are decided, up to the last anchor, and then those waiting.
  int anchor_ = -1;
  int prepared_ = 0;
  int64_t last_idr_ = 0;
  int64_t last_intra_ = 0;

  int length_ = 0;  // Of the span being analysed; 0 for an IDR that is due.
  int visible_ = 0;
  std::vector<int64_t> costs_;
  // These hold numbers in costs_. A span has that and the place of the frame that was predicted.
  std::map<std::pair<int, int>, std::pair<int, int>> p_costs_;
  std::map<std::array<int, 3>, int> b_costs_;  // By the places of a Split.
  std::map<int, int> intra_costs_;
  std::map<int, int> brightnesses_;  // Against the frame before.

  std::map<int64_t, Moments> moments_;  // By frame, from the one before the anchor.
  std::map<int, Fade> fades_;           // By place, from the frame before.
};

}  // namespace warpenc
