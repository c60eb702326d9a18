// All that goes from the input into the output beside the video, and the names of what has no place there.
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "media/base/container.h"
#include "media/read/demuxer.h"
#include "media/write/track.h"

namespace warpenc::media {

class OtherTracks {
 public:
  using Sink = std::function<void(AVPacket&, AVRational timebase, const AVStream& output)>;

  struct Wishes {
    int64_t length = INT64_MAX;  // Of the output, in microseconds.
    bool with_audio = true;
    // Where the output is one of several clips of the input: its start, in the demuxer's microseconds.
    std::optional<int64_t> clip_origin{};
  };

  // Adds streams, tags and chapters to an output that has only its video so far.
  OtherTracks(Demuxer& demuxer, AVFormatContext& output, const Container& container, Wishes wishes, Sink sink);

  // Not sound that was not wanted.
  [[nodiscard]] const std::vector<std::string>& left_out() const { return left_out_; }

  // After the header is written.
  void start();
  // The packets that start before this time of the output, in microseconds.
  void write_until(int64_t time);
  // Gives notice of damage, and of what turned up too late in a pipe.
  void finish(int64_t time, Listener& listener);

 private:
  std::vector<std::unique_ptr<Track>> add_tracks_for(const InputTrack& input);
  [[nodiscard]] bool is_missed(const InputTrack& input) const;
  [[nodiscard]] bool trim_subtitle(AVPacket& packet, AVRational timebase) const;
  [[nodiscard]] Track::Sink sink_for(const Track& track) const;

  Demuxer& demuxer_;
  AVFormatContext& output_;
  const Container& container_;
  Wishes wishes_;
  Sink sink_;
  std::optional<Demuxer::Tap> tap_;
  std::map<int, std::vector<std::unique_ptr<Track>>> tracks_;  // By the number of the input's.
  size_t known_tracks_ = 0;
  std::set<int> changed_codec_;
  std::vector<std::string> left_out_;
};

}  // namespace warpenc::media
