// Makes a frame look as a player would show it: over black, with a screen's curve, cropped and upright.
#pragma once

#include <optional>
#include <string>
#include <utility>

#include "media/base/filter_graph.h"
#include "media/read/container_crop.h"

namespace warpenc::media {

// What holds for all frames of an input.
struct PictureRules {
  std::optional<ContainerCrop> crop;
  // An Orientation's filters. Without them, each frame is turned by its own display matrix.
  std::optional<std::string> turn;
  bool has_alpha = true;      // In raw frames a fourth channel is mostly padding.
  bool keeps_values = false;  // For a lossless stream: samples may move, but not change.
};

// Whether players would infer its matrix from its size.
bool lacks_matrix(const AVFrame& frame);

class PictureFilter {
 public:
  explicit PictureFilter(PictureRules rules) : rules_(std::move(rules)) {}

  [[nodiscard]] const PictureRules& rules() const { return rules_; }

  // A frame that needs nothing stays where it is, on the GPU too. One that lacks a matrix gets the inferred one.
  AvPtr<AVFrame> apply(AvPtr<AVFrame> frame);

 private:
  [[nodiscard]] std::string filters_for(const AVFrame& frame) const;

  PictureRules rules_;
  std::string filters_;
  std::optional<FilterGraph> graph_;
};

}  // namespace warpenc::media
