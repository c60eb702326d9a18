#include "cli/batch.h"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <set>

#include "cli/interrupt.h"
#include "cli/option_values.h"
#include "cli/run.h"
#include "media/base/errors.h"
#include "media/files/file_names.h"
#include "media/read/nvdec.h"

namespace warpenc::cli {
namespace {

namespace fs = std::filesystem;

const media::Container* container_for(const Options& job) {
  const media::Container* bare = job.codec() == media::kBareMpeg4.only_codec ? &media::kBareMpeg4 : &media::kAnnexB;
  const media::Container* container = job.container;
  // With H.264, .m4v is Apple's name for MP4.
  if (container == nullptr)
    container = media::has_extension_of(*bare, job.output) ? bare : media::container_of(job.output);
  if (container == nullptr && media::names_a_stream(job.output))
    container = job.output == media::kStandardStream ? &media::kMp4 : bare;
  if (container == nullptr) {
    throw media::UsageError(fmt::format(
        "cannot tell what to write to '{}': end it in .mp4, .mov, .mkv, .ts, .avi, .m3u8, .mpd or {}, or give --muxer",
        job.output, bare->extensions[0]));
  }
  if (container->only_codec.empty() || container == bare) return container;
  throw media::UsageError(fmt::format("{} cannot hold the codec {}: write {}, or give --codec {}", container->title,
                                      job.codec(), bare->name, container->only_codec));
}

void check_target_size(const Options& job) {
  for (const char* other : {"crf", "qp", "bitrate", "pass", "filler"}) {
    if (job.settings.contains(other))
      throw media::UsageError(fmt::format("--target-size and --{} contradict each other: drop one", other));
  }
  if (media::names_a_stream(job.input.path))
    throw media::UsageError("--target-size reads the input twice, so it needs a file, not a pipe");
  if (media::names_a_stream(job.output))
    throw media::UsageError("--target-size measures the output, so it needs a file");
}

// Both sets hold identities.
void check_names(const Options& job, const std::set<std::string>& inputs, std::set<std::string>& outputs) {
  if (job.dump_yuv == media::kStandardStream)
    throw media::UsageError("--dump-yuv cannot go to standard output: name a file or a pipe");
  if (job.output == media::kStandardStream && isatty(STDOUT_FILENO) != 0)
    throw media::UsageError("standard output is a terminal: redirect it");
  for (const std::string& name : {job.output, job.dump_yuv, job.stats_json, job.given("pass-file")}) {
    if (name.empty()) continue;
    const std::string path = name == media::kStandardStream ? "/dev/stdout" : name;
    const bool shareable = media::is_device_or_pipe(path);
    if (shareable && name != media::kStandardStream) continue;
    const std::string identity = media::identity_of(path);
    if (!shareable && inputs.contains(identity))
      throw media::UsageError(fmt::format("the output '{}' is also the input", name));
    if (!outputs.insert(identity).second) throw media::UsageError(fmt::format("'{}' is named for two outputs", name));
  }
}

// The driver runs only eight streams independently, unless it is told otherwise before it starts. More cost 0.7 s to
// set up and take down on an H100, and make a ladder half as fast again. A large file is likely to have many parts.
bool gains_by_more_queues(const Options& job) {
  constexpr uintmax_t kLargeFile = 200'000'000;
  const media::Container* kind = media::container_of(job.input.path);
  const bool has_index = kind != nullptr && (kind->is_mov_family() || kind == &media::kMatroska);
  std::error_code error;
  const bool is_large = fs::file_size(job.input.path, error) >= kLargeFile && !error;
  const bool is_whole = !job.clips && !job.input.duration && job.input.frames == INT64_MAX;
  return job.container->is_ladder() || (has_index && is_large && is_whole && job.part_frames > 0);
}

}  // namespace

std::vector<Options> plan_jobs(const Command& command) {
  const Options& given = command.options;
  std::error_code error;
  const bool named_as_file = media::container_of(given.output) != nullptr;
  const bool to_folder = given.output.ends_with('/') ||
                         (!named_as_file && (command.inputs.size() > 1 || fs::is_directory(given.output, error)));
  if (command.inputs.size() > 1 && (!to_folder || media::names_a_stream(given.output))) {
    throw media::UsageError(fmt::format("several inputs need a folder as their output, and not '{}'", given.output));
  }
  if (command.inputs.size() > 1 && given.settings.contains("pass"))
    throw media::UsageError("--pass takes one input, since it has one pass file");
  std::vector<Options> jobs;
  std::set<std::string> inputs;
  std::set<std::string> outputs;
  for (const std::string& input : command.inputs)
    inputs.insert(media::identity_of(input == media::kStandardStream ? "/dev/stdin" : input));
  for (const std::string& input : command.inputs) {
    Options& job = jobs.emplace_back(given);
    job.input.path = input;
    if (to_folder) {
      const std::string_view extension = given.container != nullptr ? given.container->extensions[0] : "";
      job.output =
          fs::path(given.output) / fs::path(input).filename().replace_extension(extension.empty() ? ".mp4" : extension);
    }
    check_names(job, inputs, outputs);
    if (job.target_size > 0) check_target_size(job);
    job.container = container_for(job);
  }
  if (to_folder) fs::create_directories(given.output, error);  // Each output will name a failure.
  return jobs;
}

bool run_jobs(const std::vector<Options>& jobs, bool quiet) {
  const bool batch = jobs.size() > 1;
  if (std::ranges::any_of(jobs, gains_by_more_queues)) setenv("CUDA_DEVICE_MAX_CONNECTIONS", "32", /*replace=*/0);
  if (batch || jobs[0].devices.size() > 1) std::ranges::for_each(jobs[0].devices, media::decoding_device);
  size_t failures = 0;
  for (const Options& job : jobs) {
    Console console(quiet, batch ? job.input.path + ": " : "");
    try {
      run(job, console);
    } catch (const std::exception& error) {
      if (!batch || interrupted() || dynamic_cast<const media::UsageError*>(&error) != nullptr) throw;
      console.error(error);
      ++failures;
    }
    if (interrupted()) break;
  }
  if (failures > 0) Console().error(fmt::format("{} of the {} inputs failed", failures, jobs.size()));
  return failures == 0;
}

}  // namespace warpenc::cli
