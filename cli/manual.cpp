#include "cli/manual.h"

#include <fmt/format.h>

#include "warpenc/warpenc.h"

namespace warpenc::cli {
namespace {

constexpr const char* kManualPage = R"(.TH WARPENC 1 "" "warpenc {}"
.SH NAME
warpenc \- {}
.SH SYNOPSIS
.B warpenc
.I INPUT...
.B \-o
.I OUTPUT
.RI [ OPTION... ]
.SH EXAMPLES
.nf
{}.fi
.SH OPTIONS
{}.SH EXIT STATUS
0 if every output is complete, 1 if one failed, and 2 for a bad option.
.SH ENVIRONMENT
.TP
.B WARPENC_DEVICE
Stands for \-\-device auto.)";

constexpr const char* kCompletionScript =
    R"(if [[ -n ${{ZSH_VERSION:-}} ]]; then autoload -U +X bashcompinit && bashcompinit; fi
_warpenc() {{
  local word=${{COMP_WORDS[COMP_CWORD]}} choices=
  [[ $word != -* ]] || choices='{}'
  case ${{COMP_WORDS[COMP_CWORD - 1]}} in
    --muxer) choices='mp4 fmp4 mov mkv ts avi h264 m4v' ;;
    --tune) choices='film animation grain stillimage psnr ssim fastdecode zerolatency' ;;
    --device) choices='auto cpu cuda' ;;
{}  esac
  COMPREPLY=($(compgen -W "$choices" -- "$word"))
}}
complete -o default -F _warpenc warpenc)";

std::string roff(const std::string& text, const char* line_break) {
  std::string escaped;
  for (const char each : text) escaped += each == '-' ? "\\-" : each == '\n' ? line_break : std::string(1, each);
  return escaped;
}

}  // namespace

std::string manual_page(const std::string& description, const std::vector<OptionHelp>& options) {
  std::string entries;
  for (const OptionHelp& option : options) {
    entries += fmt::format(".TP\n\\fB{}\\fR {}\n{}\n", roff(fmt::format("{}", fmt::join(option.names, ", ")), ""),
                           option.value, roff(option.help, "\n.br\n"));
  }
  const size_t end = description.find("\n\n");
  return fmt::format(fmt::runtime(kManualPage), warpenc_version(), description.substr(0, end),
                     roff(description.substr(end + 2), "\n"), entries);
}

std::string completion_script(const std::vector<OptionHelp>& options) {
  std::vector<std::string> names;
  for (const OptionHelp& option : options) names.insert(names.end(), option.names.begin(), option.names.end());
  std::string cases;
  for (size_t i = 0; const warpenc_setting_info* info = warpenc_setting_at(i); ++i) {
    std::string values = info->values;
    std::erase(values, ',');
    const std::string_view key = info->key;
    if (key == "preset" || key == "profile" || key == "nal-hrd" || key == "b-pyramid") {
      cases += fmt::format("    --{}) choices='{}' ;;\n", key, values);
    }
  }
  return fmt::format(fmt::runtime(kCompletionScript), fmt::join(names, " "), cases);
}

}  // namespace warpenc::cli
