// Makes a frame look as a player would show it: over black, in colours for an ordinary screen, cropped and upright.
#pragma once

#include <optional>
#include <string>

#include "media/base/filter_graph.h"
#include "media/base/listener.h"
#include "media/convert/srgb_converter.h"
#include "media/read/container_crop.h"

namespace warpenc::media {

// What holds for all frames of an input.
struct PictureRules {
  std::string name;  // The input's, for messages.
  std::optional<ContainerCrop> crop;
  // An Orientation's filters. Without them, each frame is turned by its own display matrix.
  std::optional<std::string> turn;
  bool has_alpha = true;  // In raw frames a fourth channel is mostly padding.
};

// Whether players would infer its matrix from its size.
bool lacks_matrix(const AVFrame& frame);

class PictureFilter {
 public:
  PictureFilter(const PictureRules& rules, Listener& listener)
      : rules_(rules), listener_(listener), srgb_(rules.name) {}

  [[nodiscard]] const PictureRules& rules() const { return rules_; }

  // A frame that needs nothing stays where it is, on the GPU too. One that lacks a matrix gets the inferred one.
  AvPtr<AVFrame> apply(AvPtr<AVFrame> frame);

 private:
  [[nodiscard]] std::string filters_for(const AVFrame& frame);

  PictureRules rules_;
  Listener& listener_;
  SrgbConverter srgb_;
  std::string filters_;
  std::optional<FilterGraph> graph_;
};

}  // namespace warpenc::media
