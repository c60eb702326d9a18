// Opens an input. Most are one section. A transport stream has a new one wherever its streams change.
#pragma once

#include <memory>
#include <optional>
#include <string>

#include "media/base/listener.h"
#include "media/files/file_bytes.h"
#include "media/read/image_sequence.h"
#include "media/read/input.h"
#include "media/read/transport_splitter.h"

namespace warpenc::media {

// Of several videos, the largest that players show by default. Cover art is none. Null if there is none.
AVStream* main_video(const AVFormatContext& file);

// With quotes, for messages.
std::string name_of(const Input& input);

class Sections {
 public:
  Sections(const Input& input, Listener& listener);

  // Probed, and ready to be read until the next call. Null after the last.
  std::shared_ptr<AVFormatContext> next();

  [[nodiscard]] const std::string& name() const { return name_; }
  // Whether it is a regular file, which can be read again.
  [[nodiscard]] bool is_file() const { return file_.has_value(); }
  [[nodiscard]] const std::optional<ImageSequence>& images() const { return images_; }

  // Of a pipe, the size is known only once it has been read to its end.
  [[nodiscard]] FileBytes bytes() const;
  void read_pipe_to_end();

 private:
  void open_source();
  std::shared_ptr<AVFormatContext> open(AVIOContext* source);
  std::shared_ptr<AVFormatContext> open_split();
  void probe(AVFormatContext& context) const;
  void refuse_if_too_large(Size size) const;
  void refuse_animated_webp() const;

  Input input_;
  std::string name_;
  std::string url_;
  AVIOInterruptCB stop_;
  std::optional<InputFile> file_;
  std::optional<ImageSequence> images_;
  const AVInputFormat* format_ = nullptr;  // Null leaves it to libav.
  AvPtr<AVIOContext> source_;              // Null where libav opens the file itself.
  std::string head_;                       // The first bytes of a pipe.
  std::optional<TransportSplitter> splitter_;
  bool opened_any_ = false;
};

}  // namespace warpenc::media
