#pragma once

#include <gtest/gtest.h>

#include <algorithm>
#include <functional>
#include <string>
#include <vector>

#include "core/error.hpp"
#include "core/io/scratch_folder.hpp"
#include "sim/request.hpp"
#include "sim/result.hpp"
#include "sim/scenario/scenario.hpp"

namespace dagcast::test {

/// Removed with all it holds at the end of the test.
class ScratchFolder {
 public:
  std::string path(const std::string& name = "") const { return root_.path() + "/" + name; }
  /// Makes the folders on the way, and returns the path.
  std::string write(const std::string& name, const std::string& text) const;

 private:
  dagcast::ScratchFolder root_;
};

/// A path in the folder `shared` beside the checkout, which holds other people's data and may be absent.
std::string shared_path(const std::string& name);
#define SKIP_WITHOUT_SHARED_DATA() \
  if (!dagcast::test::has_shared_data()) GTEST_SKIP() << "there is no folder 'shared' beside the checkout"
bool has_shared_data();

// These take a file's text without its "format: 1" line.
Platform platform_of(const std::string& text, const std::vector<std::string>& overrides = {});
TaskGraph graph_of(const std::string& text);

/// In a forked process.
RunResult run(const Scenario& scenario, const RunRequest& request);
RunResult run(const std::string& platform, const std::string& graph,
              const RunRequest& request = {.scheduler = "eager"});
RunResult run(const RunRequest& request);

/// The message of the InputError that `action` raises.
std::string input_error_of(const std::function<void()>& action);
std::string simulation_error_of(const std::function<void()>& action);

testing::AssertionResult mentions(const std::string& text, const std::vector<std::string>& parts);

struct Outcome {
  int status;
  std::string out;
  std::string err;
};

/// Runs the built program through the shell.
Outcome dagcast(const std::string& arguments);

}  // namespace dagcast::test
