// One thread encodes many streams. No call waits: each encoder's callback says when it is worth calling again.
#include <condition_variable>
#include <cstdint>
#include <iostream>
#include <mutex>
#include <optional>
#include <set>
#include <vector>
#include <warpenc/warpenc.hpp>

namespace {

constexpr int kSide = 64;
constexpr int kStreams = 10;
constexpr int kFrames = 3;

// The streams that have called back.
class Due {
 public:
  void add(int stream) {
    const std::lock_guard lock(mutex_);
    streams_.insert(stream);
    added_.notify_one();
  }

  int next() {
    std::unique_lock lock(mutex_);
    added_.wait(lock, [this] { return !streams_.empty(); });
    return streams_.extract(streams_.begin()).value();
  }

 private:
  std::mutex mutex_;
  std::condition_variable added_;
  std::set<int> streams_;
};

bool send_grey(warpenc::Encoder& encoder, int index) {
  std::vector<uint8_t> grey(size_t{kSide} * kSide, static_cast<uint8_t>(100 + index));
  auto frame = warpenc::sized<warpenc_frame>();
  frame.width = frame.height = kSide;
  frame.pts = index;
  for (int plane = 0; plane < 3; ++plane) {
    frame.planes[plane] = grey.data();
    frame.pitches[plane] = kSide;
  }
  return encoder.send(frame);
}

}  // namespace

int main() try {
  Due due;  // It must outlive the encoders.
  std::vector<std::optional<warpenc::Encoder>> encoders(kStreams);
  for (int stream = 0; stream < kStreams; ++stream) {
    warpenc::Settings settings;
    settings.set("width", kSide).set("height", kSide).set_notify([&due, stream] { due.add(stream); });
    encoders[stream].emplace(settings);
    due.add(stream);
  }

  std::vector<int> sent(kStreams);
  int packets = 0;
  for (int open = kStreams; open > 0;) {
    const int stream = due.next();
    std::optional<warpenc::Encoder>& encoder = encoders[stream];
    if (!encoder) continue;
    while (sent[stream] < kFrames && send_grey(*encoder, sent[stream])) ++sent[stream];
    if (sent[stream] == kFrames) encoder->flush();
    while (encoder->receive()) ++packets;
    if (!encoder->has_ended()) continue;
    encoder.reset();  // Its share of the memory budget goes to a stream that waits.
    --open;
  }
  std::cout << "wrote " << packets << " frames\n";
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
