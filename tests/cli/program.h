// Runs the warpenc program that lies beside the test program, in a folder of its own.
#pragma once

#include <gtest/gtest.h>
#include <sys/resource.h>
#include <sys/types.h>

#include <filesystem>
#include <optional>
#include <set>
#include <string>
#include <vector>

namespace warpenc::cli_test {

using Arguments = std::vector<std::string>;
using Names = std::set<std::string>;

struct Conditions {
  // NAME=VALUE. The default is quiet and starts fast on any host; the bytes do not depend on the device.
  std::vector<std::string> environment{"WARPENC_DEVICE=cpu"};
  std::string piped_input{};
  std::optional<rlim_t> max_file_size{};
};

struct Outcome {
  int status = 0;  // As a shell gives it: 128 + N after signal N.
  std::string out;
  std::string err;

  // How many lines of standard error contain `text`.
  [[nodiscard]] int lines_with(const std::string& text) const;
};

testing::AssertionResult succeeded(const Outcome& outcome);
testing::AssertionResult failed(const Outcome& outcome, int status, const std::string& cause);

class ProgramTest : public testing::Test {
 protected:
  ProgramTest();
  ~ProgramTest() override;

  Outcome run(const Arguments& arguments, const Conditions& conditions = {});

  // The two halves of run(). Standard input stays open between them.
  pid_t start(const Arguments& arguments, const Conditions& conditions = {});
  Outcome finish(pid_t child);

  [[nodiscard]] std::string path(const std::string& name) const { return root_ / "work" / name; }
  void write(const std::string& name, const std::string& bytes) const;
  [[nodiscard]] std::string read(const std::string& name) const;
  [[nodiscard]] Names files() const;  // Hidden ones too.

 private:
  std::filesystem::path root_;
  int input_ = -1;
};

}  // namespace warpenc::cli_test
