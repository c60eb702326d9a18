#include "cli/options.h"

#include <fmt/core.h>

#include <CLI/CLI.hpp>
#include <algorithm>
#include <charconv>
#include <filesystem>
#include <map>
#include <string_view>
#include <vector>

#include "cli/output_file.h"
#include "cli/usage_error.h"

namespace warpenc::cli {
namespace {

constexpr const char* kDescription = R"(Encodes video to H.264 on CUDA cores, or on the CPU with the same result.

  warpenc input.mov -o out.mp4
  warpenc input.y4m -o out.mkv --preset veryfast --crf 20 --stats
  some-decoder | warpenc - -o out.h264
)";

// --dump-yuv and --stats turn these on.
bool is_implied(std::string_view key) { return key == "recon" || key == "psnr" || key == "timing"; }

void set_setting(Settings& settings, const std::string& key, const std::string& value) {
  try {
    settings.set(key, value);
  } catch (const Error& error) {
    throw UsageError(error.what());
  }
}

// Values go to the library as they are met, so that the last of --cabac and --no-cabac wins.
void add_setting(CLI::App& app, const warpenc_setting_info& info, Settings& settings) {
  constexpr const char* kGroup = "Encoder settings";
  constexpr std::string_view kSwitchValues = "on, off";
  const std::string key = info.key;
  const auto set = [&settings, key](const std::string& value) { set_setting(settings, key, value); };
  if (info.values == kSwitchValues) {
    const auto set_switch = [set](int64_t count) { set(count > 0 ? "on" : "off"); };
    const std::string help = fmt::format("{}\ndefault: {}", info.help, info.default_value);
    app.add_flag_function(fmt::format("--{0},!--no-{0}", key), set_switch, help)->trigger_on_parse()->group(kGroup);
    return;
  }
  const std::string help = fmt::format("{}\nvalues: {}\ndefault: {}", info.help, info.values, info.default_value);
  app.add_option_function<std::string>("--" + key, set, help)->type_name("VALUE")->trigger_on_parse()->group(kGroup);
  if (const std::string_view values = info.values; values.starts_with(kSwitchValues) || values.ends_with("or off")) {
    CLI::Option* off = app.add_flag_callback(
        "--no-" + key, [set] { set("off"); }, fmt::format("The same as --{} off", key));
    off->disable_flag_override()->trigger_on_parse()->group(kGroup);
  }
}

int64_t frame_count(const std::string& text) {
  int64_t count = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), count);
  if (error == std::errc() && end == text.data() + text.size() && count > 0) return count;
  throw UsageError(fmt::format("frames \"{}\" is not allowed: use 1 to {}", text, INT64_MAX));
}

int64_t byte_count(const std::string& text) {
  static const std::map<std::string, double> kUnits{{"", 1},       {"b", 1},         {"k", 1e3},      {"kb", 1e3},
                                                    {"m", 1e6},    {"mb", 1e6},      {"g", 1e9},      {"gb", 1e9},
                                                    {"kib", 1024}, {"mib", 1 << 20}, {"gib", 1 << 30}};
  double number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number, std::chars_format::fixed);
  const auto unit = kUnits.find(CLI::detail::to_lower(end));
  const double bytes = error == std::errc() && unit != kUnits.end() ? number * unit->second : 0;
  if (bytes >= 1e3 && bytes <= 1e15) return static_cast<int64_t>(bytes);
  throw UsageError(fmt::format("target-size \"{}\" is not allowed: use 1K to 1000000G, as in 25M or 9.5MiB", text));
}

const Container* container_named(const std::string& name) {
  for (const Container* container : kContainers) {
    if (container->name == name) return container;
  }
  throw UsageError(fmt::format("muxer \"{}\" is not allowed: use mp4, mkv, h264", name));
}

const Container* container_for(const std::string& path) {
  const std::string extension = CLI::detail::to_lower(std::filesystem::path(path).extension());
  for (const Container* container : kContainers) {
    const auto& known = container->extensions;
    if (!extension.empty() && std::find(known.begin(), known.end(), extension) != known.end()) return container;
  }
  if (is_device_or_pipe(path)) return &kAnnexB;
  throw UsageError(
      fmt::format("cannot tell what to write to '{}': end it in .mp4, .mkv, .h264 or .264, or give --muxer", path));
}

void add_own_options(CLI::App& app, Options& options) {
  const auto add_file = [&](const char* name, std::string& path, const char* help) {
    const auto named = [](const std::string& text) { return text.empty() ? "the name is empty" : ""; };
    return app.add_option(name, path, help)->type_name("FILE")->check(named);
  };
  const auto set_muxer = [&options](const std::string& name) { options.container = container_named(name); };
  const auto set_frames = [&options](const std::string& text) { options.frames = frame_count(text); };

  app.set_version_flag("--version", fmt::format("warpenc {}", warpenc_version()));
  add_file("INPUT", options.input, "Y4M or any compressed video; - for standard input")->required();
  add_file("-o,--output", options.output, "An .mp4, .mkv, .h264 or .264 file")->required();
  app.add_option_function<std::string>("--muxer", set_muxer, "mp4, mkv or h264, whatever the output's name")
      ->type_name("NAME")
      ->take_last();
  app.add_flag("--overwrite", options.overwrite, "Replace files that exist");
  app.add_option_function<std::string>("--frames", set_frames, "Encode only the first N frames")
      ->type_name("N")
      ->take_last();
  const auto set_size = [&options](const std::string& text) { options.target_size = byte_count(text); };
  app.add_option_function<std::string>("--target-size", set_size,
                                       "Fit the file in this many bytes, as in 25M, in two passes")
      ->type_name("SIZE")
      ->take_last();
  app.add_flag_callback(
      "--no-audio", [&options] { options.audio = false; }, "Leave out the sound");
  add_file("--dump-yuv", options.dump_yuv, "Write what a decoder will show, as raw I420");
  app.add_flag("--stats", options.stats, "Print PSNR and the time of each stage");
  add_file("--stats-json", options.stats_json, "Write those figures as JSON; - for standard output");
}

void check_target_size(const CLI::App& app, Options& options) {
  for (const char* other : {"--crf", "--qp", "--bitrate", "--pass", "--filler"}) {
    if (app.count(other) > 0)
      throw UsageError(fmt::format("--target-size and {} contradict each other: drop one", other));
  }
  if (options.input == kStandardStream || is_device_or_pipe(options.input)) {
    throw UsageError("--target-size reads the input twice, so it needs a file, not a pipe");
  }
  if (is_device_or_pipe(options.output)) throw UsageError("--target-size measures the output, so it needs a file");
  if (app.count("--vbv-maxrate") > 0) options.max_kilobits = std::stod(app["--vbv-maxrate"]->results().back());
}

void check_files(const Options& options) {
  if (options.output == kStandardStream || options.dump_yuv == kStandardStream) {
    throw UsageError("video cannot go to standard output: name a file or a pipe");
  }
  std::vector<std::string> earlier{options.input == kStandardStream ? "/dev/stdin" : options.input};
  for (const std::string& path : {options.output, options.dump_yuv, options.stats_json, options.pass_file}) {
    if (path.empty() || path == kStandardStream) continue;
    const auto same =
        std::find_if(earlier.begin(), earlier.end(), [&](auto& each) { return is_same_file(path, each); });
    if (same == earlier.begin()) throw UsageError(fmt::format("the output '{}' is also the input", path));
    if (same != earlier.end()) throw UsageError(fmt::format("'{}' is named for two outputs", path));
    earlier.push_back(path);
  }
}

}  // namespace

std::optional<Options> parse_options(int argc, const char* const* argv) {
  Options options;
  CLI::App app(kDescription, "warpenc");
  add_own_options(app, options);
  for (const warpenc_setting_info& info : setting_infos()) {
    if (info.describes_input == 0 && !is_implied(info.key)) add_setting(app, info, options.settings);
  }
  try {
    app.parse(argc, argv);
  } catch (const CLI::Success& request) {
    app.exit(request);
    return std::nullopt;
  } catch (const CLI::ParseError& error) {
    throw UsageError(fmt::format("{} (see warpenc --help)", error.what()));
  }
  if (app.count("--pass-file") > 0) options.pass_file = app["--pass-file"]->results().back();
  check_files(options);
  if (options.target_size > 0) check_target_size(app, options);
  if (options.container == nullptr) options.container = container_for(options.output);
  if (!options.dump_yuv.empty()) options.settings.set("recon", true);
  if (options.stats || !options.stats_json.empty()) options.settings.set("psnr", true).set("timing", true);
  return options;
}

}  // namespace warpenc::cli
