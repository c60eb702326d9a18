#include "tests/cli/program.h"

#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <fstream>
#include <sstream>
#include <string_view>
#include <system_error>

#include "media/base/libav.h"

namespace warpenc::cli_test {
namespace {

namespace fs = std::filesystem;

void require(bool done, const char* call) {
  if (!done) throw std::system_error(errno, std::generic_category(), call);
}

std::string read_file(const fs::path& path) {
  std::ostringstream bytes;
  bytes << std::ifstream(path, std::ios::binary).rdbuf();
  return bytes.str();
}

std::vector<char*> pointers_to(std::vector<std::string>& words) {
  std::vector<char*> pointers(words.size() + 1);
  for (size_t i = 0; i < words.size(); ++i) pointers[i] = words[i].data();
  return pointers;
}

// getenv takes the first entry of a name, so the test's own come first.
std::vector<std::string> environment_with(std::vector<std::string> entries) {
  for (char** entry = environ; *entry != nullptr; ++entry) {
    if (!std::string_view(*entry).starts_with("WARPENC_DEVICE=")) entries.emplace_back(*entry);
  }
  return entries;
}

// Stops early if the program ends without reading it all.
void send(int descriptor, std::string_view bytes) {
  std::signal(SIGPIPE, SIG_IGN);
  while (!bytes.empty()) {
    const ssize_t count = write(descriptor, bytes.data(), bytes.size());
    if (count < 0) return;
    bytes.remove_prefix(count);
  }
}

}  // namespace

int Outcome::lines_with(const std::string& text) const {
  int count = 0;
  std::istringstream lines(err);
  for (std::string line; std::getline(lines, line);) count += line.find(text) != std::string::npos;
  return count;
}

testing::AssertionResult succeeded(const Outcome& outcome) {
  return testing::AssertionResult(outcome.status == 0) << "status " << outcome.status << ": " << outcome.err;
}

testing::AssertionResult failed(const Outcome& outcome, int status, const std::string& cause) {
  return testing::AssertionResult(outcome.status == status && outcome.lines_with(cause) > 0)
         << "status " << outcome.status << ": " << outcome.err;
}

ProgramTest::ProgramTest() {
  media::capture_libav_log();
  std::string name = fs::temp_directory_path() / "warpenc-cli-XXXXXX";
  require(mkdtemp(name.data()) != nullptr, "mkdtemp");
  root_ = name;
  fs::create_directory(root_ / "work");
}

ProgramTest::~ProgramTest() {
  std::error_code ignored;
  fs::remove_all(root_, ignored);
}

Outcome ProgramTest::run(const Arguments& arguments, const Conditions& conditions) {
  return finish(start(arguments, conditions));
}

pid_t ProgramTest::start(const Arguments& arguments, const Conditions& conditions) {
  Arguments words{fs::read_symlink("/proc/self/exe").replace_filename("warpenc").string()};
  words.insert(words.end(), arguments.begin(), arguments.end());
  auto environment = environment_with(conditions.environment);
  const auto argv = pointers_to(words);
  const auto envp = pointers_to(environment);
  const std::string folder = path("");
  std::array<int, 2> pipe_ends{};
  require(pipe2(pipe_ends.data(), O_CLOEXEC) == 0, "pipe2");

  const pid_t child = fork();
  require(child >= 0, "fork");
  if (child == 0) {
    constexpr int kNotStarted = 127;
    for (const int number : {SIGINT, SIGTERM, SIGPIPE}) std::signal(number, SIG_DFL);
    if (chdir(folder.c_str()) != 0) _exit(kNotStarted);
    dup2(pipe_ends[0], STDIN_FILENO);
    dup2(creat("../out", 0600), STDOUT_FILENO);
    dup2(creat("../err", 0600), STDERR_FILENO);
    if (conditions.max_file_size) {
      const rlimit limit{*conditions.max_file_size, *conditions.max_file_size};
      setrlimit(RLIMIT_FSIZE, &limit);
    }
    execve(argv[0], argv.data(), envp.data());
    _exit(kNotStarted);
  }
  close(pipe_ends[0]);
  input_ = pipe_ends[1];
  send(input_, conditions.piped_input);
  return child;
}

Outcome ProgramTest::finish(pid_t child) {
  close(input_);
  int status = 0;
  require(waitpid(child, &status, 0) == child, "waitpid");
  return {WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status), read_file(root_ / "out"),
          read_file(root_ / "err")};
}

void ProgramTest::write(const std::string& name, const std::string& bytes) const {
  require((std::ofstream(path(name), std::ios::binary) << bytes << std::flush).good(), "write");
}

std::string ProgramTest::read(const std::string& name) const { return read_file(path(name)); }

Names ProgramTest::files() const {
  Names names;
  for (const auto& entry : fs::directory_iterator(path(""))) names.insert(entry.path().filename());
  return names;
}

}  // namespace warpenc::cli_test
