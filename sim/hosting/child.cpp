#include "sim/hosting/child.hpp"

#include <dlfcn.h>
#include <fcntl.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cmath>
#include <csignal>
#include <cstring>
#include <filesystem>
#include <utility>

#include "core/error.hpp"
#include "core/io/files.hpp"
#include "core/text.hpp"

namespace dagcast {
namespace {

constexpr int kReplyDescriptor = 3;
constexpr std::size_t kLogTailBytes = 2000;

bool is_helper = false;

int checked(int result, std::string_view action) {
  if (result < 0) throw SimulationError(fmt::format("cannot {}: {}", action, std::strerror(errno)));
  return result;
}

// Above the descriptors that a child gets. Before glibc 2.29, one that is duplicated onto itself still closes on exec.
int memory_file() {
  const int lowest = checked(memfd_create("dagcast", MFD_CLOEXEC), "make a file in memory");
  const int file = fcntl(lowest, F_DUPFD_CLOEXEC, kReplyDescriptor + 1);
  close(lowest);
  return checked(file, "make a file in memory");
}

bool write_all(int file, std::string_view text) {
  while (!text.empty()) {
    const ssize_t written = write(file, text.data(), text.size());
    if (written < 0) return false;
    text.remove_prefix(written);
  }
  return true;
}

std::string read_all(int file) {
  std::string text;
  std::array<char, 65536> block{};
  while (const ssize_t count =
             checked(static_cast<int>(pread(file, block.data(), block.size(), std::ssize(text))), "read a reply")) {
    text.append(block.data(), count);
  }
  return text;
}

int wait_for(pid_t child) {
  int status = 0;
  while (waitpid(child, &status, 0) < 0 && errno == EINTR) continue;
  return status;
}

std::vector<char*> words_of(std::vector<std::string>& arguments) {
  std::vector<char*> words(arguments.size() + 1);
  std::ranges::transform(arguments, words.begin(), [](std::string& argument) { return argument.data(); });
  return words;
}

// A signal to the whole job is the parent's to answer. A child that fell first would look like a failed run.
void prepare_signals(double timeout_s) {
  sigset_t held;
  sigemptyset(&held);
  for (const int signal : {SIGINT, SIGTERM, SIGHUP}) sigaddset(&held, signal);
  sigprocmask(SIG_SETMASK, &held, nullptr);
  std::signal(SIGALRM, SIG_DFL);
  const auto timeout_us = static_cast<std::int64_t>(std::ceil(timeout_s * 1e6));
  const itimerval timer{.it_value = {timeout_us / 1'000'000, timeout_us % 1'000'000}};
  setitimer(ITIMER_REAL, &timer, nullptr);
}

// Found as the library loads: a relative path to it would not outlast a change of folder.
const std::filesystem::path kPrefix = [] {
  Dl_info library{};
  dladdr(&is_helper, &library);
  return std::filesystem::weakly_canonical(library.dli_fname).parent_path().parent_path();
}();

// Empty if there is none.
std::string helper_path(const std::string& name) {
  for (const std::filesystem::path& folder : {kPrefix / "libexec" / "dagcast", kPrefix / "bin"}) {
    if (path_exists(folder / name)) return folder / name;
  }
  return "";
}

}  // namespace

// The parent may have died before the request took effect.
void die_with(pid_t parent) {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  if (getppid() != parent) _exit(1);
}

std::string installed_program() { return helper_path("dagcast"); }

Child::Child() : reply_file_(memory_file()), log_file_(memory_file()) {}

Child::Child(Child&& other) noexcept
    : pid_(std::exchange(other.pid_, -1)),
      reply_file_(std::exchange(other.reply_file_, -1)),
      log_file_(std::exchange(other.log_file_, -1)) {}

Child::~Child() {
  if (pid_ > 0) {
    kill(pid_, SIGKILL);
    waitpid(pid_, nullptr, 0);
  }
  if (reply_file_ >= 0) close(reply_file_);
  if (log_file_ >= 0) close(log_file_);
}

Child Child::fork(const std::function<std::string()>& compute, double timeout_s, bool is_heard) {
  Child child;
  const pid_t parent = getpid();
  // Or the child would print our buffered output again.
  std::fflush(nullptr);
  child.pid_ = checked(::fork(), "fork");
  if (child.pid_ > 0) return child;
  die_with(parent);
  prepare_signals(timeout_s);
  if (!is_heard) dup2(child.log_file_, STDERR_FILENO);
  dup2(STDERR_FILENO, STDOUT_FILENO);
  try {
    const std::string reply = compute();
    std::fflush(stdout);
    _exit(write_all(child.reply_file_, reply) ? 0 : 1);
  } catch (const std::exception& error) {
    write_all(STDERR_FILENO, error.what());
    _exit(1);
  }
}

std::string Child::path_of_helper(const std::string& name) { return helper_path(name); }

bool Child::has_helper(const std::string& name) { return !helper_path(name).empty(); }

bool Child::spawn(std::vector<std::string> command, int reply_descriptor) {
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, log_file_, STDOUT_FILENO);
  posix_spawn_file_actions_adddup2(&actions, log_file_, STDERR_FILENO);
  posix_spawn_file_actions_adddup2(&actions, reply_file_, reply_descriptor);
  const int error = posix_spawnp(&pid_, command[0].c_str(), &actions, nullptr, words_of(command).data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  errno = error;
  return error == 0;
}

Child Child::spawn_helper(const std::string& name, const std::string& request) {
  const std::string path = helper_path(name);
  if (path.empty())
    throw SimulationError(fmt::format("the helper program {} is not installed under {}", name, kPrefix.string()));
  // The request goes out in the file that the reply comes back in.
  Child child;
  checked(write_all(child.reply_file_, request) ? 0 : -1, "write a request");
  checked(child.spawn({path, std::to_string(getpid())}, kReplyDescriptor) ? 0 : -1, "start " + path);
  return child;
}

std::string Child::output_of(std::vector<std::string> command) {
  const std::string name = command[0];
  Child child;
  if (!child.spawn(std::move(command), STDOUT_FILENO)) reject("cannot start {}: {}", name, std::strerror(errno));
  if (wait_for(std::exchange(child.pid_, -1)) != 0) reject("{} failed: {}", name, child.log_tail());
  return read_all(child.reply_file_);
}

pid_t Child::await_any() {
  siginfo_t ended{};
  while (waitid(P_ALL, 0, &ended, WEXITED | WNOWAIT) < 0) {
    if (errno != EINTR) checked(-1, "wait for a run");
  }
  return ended.si_pid;
}

int Child::run_program(const std::string& name, std::vector<std::string> arguments) {
  arguments.insert(arguments.begin(), helper_path(name));
  return run_command(std::move(arguments));
}

int Child::run_command(std::vector<std::string> command) {
  const std::vector<char*> words = words_of(command);
  const pid_t parent = getpid();
  const pid_t child = checked(::fork(), "fork");
  if (child == 0) {
    die_with(parent);
    execvp(words[0], words.data());
    _exit(127);
  }
  const int status = wait_for(child);
  return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

std::string Child::log_tail() const {
  const std::string log = read_all(log_file_);
  return std::string(trim(std::string_view(log).substr(log.size() - std::min(log.size(), kLogTailBytes))));
}

std::string Child::reply() {
  const int status = wait_for(std::exchange(pid_, -1));
  std::string text = read_all(reply_file_);
  if (status == 0 && !text.empty()) return text;
  if (WIFSIGNALED(status) && WTERMSIG(status) == SIGALRM) throw TimeoutError("the simulation ran out of time");
  const std::string tail = log_tail();
  const std::string end = WIFSIGNALED(status) ? fmt::format("was stopped by a signal ({})", strsignal(WTERMSIG(status)))
                                              : fmt::format("exited with status {}", WEXITSTATUS(status));
  throw SimulationError(fmt::format("the simulation's process {}{}{}", end, tail.empty() ? "" : ":\n", tail));
}

int serve_parent(int argc, char** argv, const std::function<std::string(const std::string&)>& answer) {
  struct stat reply_file {};
  if (argc != 2 || fstat(kReplyDescriptor, &reply_file) != 0) {
    write_all(STDERR_FILENO, "This is a helper of dagcast, and is not meant to be run by hand.\n");
    return 2;
  }
  die_with(static_cast<pid_t>(std::strtol(argv[1], nullptr, 10)));
  is_helper = true;
  const std::string request = read_all(kReplyDescriptor);
  checked(ftruncate(kReplyDescriptor, 0), "clear the request");
  lseek(kReplyDescriptor, 0, SEEK_SET);
  reply_and_exit(answer(request));
}

void reply_and_exit(const std::string& reply) { _exit(is_helper && write_all(kReplyDescriptor, reply) ? 0 : 1); }

}  // namespace dagcast
