#pragma once

#include <sys/types.h>

#include <functional>
#include <string>
#include <vector>

#include "core/error.hpp"

namespace dagcast {

class TimeoutError : public SimulationError {
 public:
  using SimulationError::SimulationError;
};

/// A process that computes one reply. It dies with its parent, or with this object.
class Child {
 public:
  /// Only for a process with one thread. A `timeout_s` of 0 is none.
  /// All that it prints goes to our standard error if `is_heard`, and otherwise only into the message of a failure.
  static Child fork(const std::function<std::string()>& compute, double timeout_s = 0, bool is_heard = false);

  /// Starts one of our helper programs, which calls `serve_parent`. It is looked for in the tree that holds our
  /// library, whether built or installed. Safe with threads.
  static Child spawn_helper(const std::string& name, const std::string& request);
  static bool has_helper(const std::string& name);
  /// Empty if it is not installed.
  static std::string path_of_helper(const std::string& name);
  /// Runs one of our programs that users also run by hand, on our standard error, and returns its exit status. Only for
  /// a process with one thread.
  static int run_program(const std::string& name, std::vector<std::string> arguments);
  /// The same for any program on the PATH. The status is 127 if it cannot start.
  static int run_command(std::vector<std::string> command);

  /// Runs another program from the PATH, and returns what it prints. Raises InputError with its complaint if it fails.
  static std::string output_of(std::vector<std::string> command);
  /// Waits until some child of this process has ended, and returns its id.
  static pid_t await_any();

  Child(Child&& other) noexcept;
  Child& operator=(Child&&) = delete;
  Child(const Child&) = delete;
  Child& operator=(const Child&) = delete;
  ~Child();

  /// Waits for the end. If there is no reply, raises SimulationError with the last that the child printed.
  std::string reply();
  pid_t id() const { return pid_; }

 private:
  Child();
  /// False if it cannot start.
  bool spawn(std::vector<std::string> command, int reply_descriptor);
  std::string log_tail() const;

  pid_t pid_ = -1;
  // Files in memory: unlike pipes they never fill, so nobody has to read while the child runs.
  int reply_file_ = -1;
  int log_file_ = -1;
};

void die_with(pid_t parent);

/// The path of `dagcast` itself.
std::string installed_program();

/// The main function of a helper program. `answer` maps the parent's request to the reply.
int serve_parent(int argc, char** argv, const std::function<std::string(const std::string&)>& answer);

/// Replies and exits at once, for a helper that cannot return to `serve_parent`. Any other program fails.
[[noreturn]] void reply_and_exit(const std::string& reply);

}  // namespace dagcast
