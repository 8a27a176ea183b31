#include "importers/kineto/profile.hpp"

#include <rapidjson/error/en.h>
#include <rapidjson/reader.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <set>
#include <unordered_map>

#include "core/error.hpp"
#include "core/io/input_file.hpp"
#include "core/text.hpp"
#include "importers/importer.hpp"
#include "importers/kineto/kernel_names.hpp"

namespace dagcast::kineto {
namespace {

constexpr double kInfinity = std::numeric_limits<double>::infinity();
constexpr std::size_t kLongestName = 60;

// RapidJSON sets these classes' form.
// NOLINTBEGIN(*-identifier-naming, *-functions-to-static, *-shadowing-base-method)
class ByteStream {
 public:
  using Ch = char;

  explicit ByteStream(const std::string& path) : file_(path) {
    refill();
    next_ = skip_byte_order_mark({next_, end_}).data();
  }

  char Peek() const { return *next_; }
  char Take() {
    const char taken = *next_;
    if (is_at_end()) return taken;
    if (++next_ == end_) refill();
    return taken;
  }
  std::size_t Tell() const { return passed_ - (end_ - next_); }
  bool is_at_end() const { return next_ == end_; }
  // For parsing in place, which is not used.
  char* PutBegin() { return nullptr; }
  void Put(char /*byte*/) {}
  std::size_t PutEnd(char* /*begin*/) { return 0; }

 private:
  void refill() {
    const std::size_t count = file_.read({block_.data(), block_.size() - 1});
    block_[count] = '\0';
    next_ = block_.data();
    end_ = next_ + count;
    passed_ += count;
  }

  InputFile file_;
  std::vector<char> block_ = std::vector<char>(1 << 16);
  const char* next_ = nullptr;
  const char* end_ = nullptr;
  std::size_t passed_ = 0;
};

/// An entry of `traceEvents` or of `deviceProperties`.
struct Entry {
  std::string phase;
  std::string category;
  std::string name;
  std::string process;
  std::string thread;
  std::optional<double> start_us;
  std::optional<double> duration_us;
  double bytes = 0;
  std::int64_t id = 0;
  std::int64_t correlation = -1;
  std::int64_t device = -1;
  std::int64_t stream = -1;
  std::int64_t awaited_stream = -1;
  std::int64_t awaited_record = -1;
  Operator shapes;
  Launch launch;
  Multiprocessor multiprocessor;
};

// "void at::native::(anonymous namespace)::fill<float>(int)" becomes "fill".
std::string short_name(std::string_view name) {
  constexpr std::string_view kAnonymous = "(anonymous namespace)";
  if (name.starts_with("Mem")) return std::string(name.substr(0, kLongestName));
  if (name.starts_with("void ")) name.remove_prefix(5);
  while (name.find_first_of("(<") == name.find(kAnonymous) && has_text(name, kAnonymous))
    name.remove_prefix(name.find(kAnonymous) + kAnonymous.size());
  name = name.substr(0, name.find_first_of("(<"));
  if (const std::size_t colon = name.rfind(':'); colon != std::string_view::npos) name.remove_prefix(colon + 1);
  return name.empty() ? "kernel" : std::string(name.substr(0, kLongestName));
}

// A trace is the longest run of events with no pause of ten minutes in it. A date of 0 belongs only to one that starts
// there.
std::pair<double, double> plausible_dates_us(std::vector<double> starts_us) {
  constexpr double kLongestPauseUs = 600e6;
  constexpr double kLongestPauseAfterZeroUs = 10e6;
  std::ranges::sort(starts_us);
  std::pair<std::size_t, std::size_t> best{0, 0};
  for (std::size_t first = 0, end = 1; end <= starts_us.size(); ++end) {
    const double previous_us = starts_us[end - 1];
    if (end < starts_us.size() &&
        starts_us[end] - previous_us <= (previous_us == 0 ? kLongestPauseAfterZeroUs : kLongestPauseUs))
      continue;
    if (end - first >= best.second - best.first) best = {first, end};
    first = end;
  }
  return {starts_us[best.first], starts_us[best.second - 1] + kLongestPauseUs};
}

class Collector : public rapidjson::BaseReaderHandler<rapidjson::UTF8<>, Collector> {
 public:
  explicit Collector(bool with_operators) : with_operators_(with_operators) {}

  bool StartObject() {
    if (++depth_ == entry_depth_) entry_ = {};
    return depth_ < kDeepest;
  }
  bool EndObject(rapidjson::SizeType /*count*/) {
    if (depth_-- != entry_depth_) return true;
    if (section_ == "traceEvents") add_event();
    if (section_ == "deviceProperties")
      profile_.devices.push_back({entry_.id, entry_.name, entry_.bytes, entry_.multiprocessor});
    return true;
  }
  bool StartArray() {
    // The oldest traces are a bare list of events.
    if (depth_ == 0) std::tie(section_, entry_depth_) = std::pair("traceEvents", 2);
    if (++depth_ == entry_depth_ + 3 && wants_shapes()) entry_.shapes.inputs.emplace_back();
    return depth_ < kDeepest;
  }
  bool EndArray(rapidjson::SizeType /*count*/) {
    --depth_;
    return true;
  }
  bool Key(const char* text, rapidjson::SizeType length, bool /*is_copied*/) {
    (depth_ == 1 ? section_ : key_).assign(text, length);
    return true;
  }
  bool String(const char* text, rapidjson::SizeType length, bool /*is_copied*/) {
    take_text({text, length});
    return true;
  }
  bool Int(int value) { return Double(value); }
  bool Uint(unsigned value) { return Double(value); }
  bool Int64(std::int64_t value) { return Double(static_cast<double>(value)); }
  bool Uint64(std::uint64_t value) { return Double(static_cast<double>(value)); }
  bool Double(double value) {
    if (std::abs(value) < 0x1p62) take_number(value);
    return true;
  }
  // NOLINTEND(*-identifier-naming, *-functions-to-static, *-shadowing-base-method)

  Profile finish() && {
    if (events_ == 0) reject("the trace has no events");
    if (profile_.gpu_work.empty() && undated_ > 0)
      reject("its GPU events have no 'ts' or no 'dur', so there are no durations");
    if (profile_.gpu_work.empty())
      reject(
          "the trace has no kernels or copies on a GPU, so there is nothing to simulate; profile with "
          "ProfilerActivity.CUDA");
    if (undated_ > 0) reject("{} of its GPU events have no 'ts', or no 'dur' of 0 or more", undated_);
    if (std::ranges::all_of(profile_.gpu_work, [](const Span& work) { return work.end_us == work.start_us; }))
      reject("all its GPU events last 0 us, so there are no durations");
    drop_misdated_events();
    std::ranges::stable_sort(profile_.calls, {}, &Span::start_us);
    std::ranges::stable_sort(profile_.gpu_work, {}, &Span::start_us);
    std::ranges::stable_sort(profile_.operators, {},
                             [](const Span& span) { return std::pair(span.start_us, -span.end_us); });
    std::set<std::uint32_t> step_names;
    for (const Span& step : steps_) step_names.insert(step.name);
    profile_.steps = step_names.size();
    std::pair range_us(kInfinity, -kInfinity);
    for (const std::vector<Span>* spans :
         steps_.empty() ? std::vector{&host_spans_, &profile_.calls} : std::vector{&steps_}) {
      for (const Span& span : *spans) widen(range_us, span.start_us, span.end_us);
    }
    std::tie(profile_.start_us, profile_.end_us) = range_us;
    if (profile_.steps == 0) profile_.start_us = std::min(profile_.start_us, profile_.gpu_work.front().start_us);
    profile_.end_us = std::max(profile_.end_us, profile_.start_us);
    return std::move(profile_);
  }

 private:
  static constexpr int kDeepest = 100;

  // The profiler gives a date of 0, or a wild duration, to an event whose record it lost.
  void drop_misdated_events() {
    std::vector<double> starts_us;
    for (const Span& span : profile_.gpu_work) starts_us.push_back(span.start_us);
    for (const auto* spans : {&profile_.calls, &host_spans_}) {
      for (const Span& span : *spans) starts_us.push_back(span.start_us);
    }
    const std::pair<double, double> range_us = plausible_dates_us(std::move(starts_us));
    const auto is_wild = [&](const Span& span) {
      return span.start_us < range_us.first || span.end_us > range_us.second;
    };
    const auto first = std::ranges::find_if(profile_.gpu_work, is_wild);
    if (first != profile_.gpu_work.end()) {
      profile_.warnings.push_back(fmt::format(
          "{} of the GPU's events have impossible dates and are left out, such as {} with ts {:.0f} and dur {:.0f}",
          std::ranges::count_if(profile_.gpu_work, is_wild), quote(profile_.names[first->name]), first->start_us,
          first->end_us - first->start_us));
    }
    std::erase_if(profile_.gpu_work, is_wild);
    if (profile_.gpu_work.empty()) throw InputError(profile_.warnings.back());
    std::erase_if(profile_.operators, is_wild);
    std::erase_if(steps_, is_wild);
    if (const std::size_t count = std::erase_if(profile_.calls, is_wild) + std::erase_if(host_spans_, is_wild);
        count > 0)
      profile_.warnings.push_back(fmt::format("{} of the host's events have impossible dates and are left out", count));
  }

  bool wants_shapes() const { return with_operators_ && (key_ == "Input Dims" || key_ == "Input dims"); }

  void take_text(std::string_view text) {
    if (depth_ == entry_depth_) {
      if (key_ == "name") entry_.name = text;
      if (key_ == "ph") entry_.phase = text;
      if (key_ == "cat") entry_.category = lower_case(text);
      if (key_ == "pid") entry_.process = text;
      if (key_ == "tid") entry_.thread = text;
    } else if (depth_ == entry_depth_ + 2 && with_operators_) {
      if (key_ == "Concrete Inputs") entry_.shapes.concrete_inputs.emplace_back(text);
      if (key_ == "Input type" && entry_.shapes.type.empty()) entry_.shapes.type = text;
    }
  }

  void take_number(double value) {
    const auto whole = static_cast<std::int64_t>(value);
    if (depth_ == entry_depth_) {
      if (key_ == "ts") entry_.start_us = value;
      if (key_ == "dur") entry_.duration_us = value;
      if (key_ == "pid") entry_.process = std::to_string(whole);
      if (key_ == "tid") entry_.thread = std::to_string(whole);
      if (key_ == "id") entry_.id = whole;
      if (key_ == "totalGlobalMem") entry_.bytes = value;
      if (key_ == "maxThreadsPerMultiprocessor") entry_.multiprocessor.threads = value;
      if (key_ == "regsPerMultiprocessor") entry_.multiprocessor.registers = value;
      if (key_ == "sharedMemPerMultiprocessor") entry_.multiprocessor.shared_bytes = value;
    } else if (depth_ == entry_depth_ + 1) {
      if (key_ == "correlation") entry_.correlation = whole;
      if (key_ == "device") entry_.device = whole;
      if (key_ == "stream") entry_.stream = whole;
      if (key_ == "bytes") entry_.bytes = value;
      if (key_ == "blocks per SM") entry_.launch.blocks = static_cast<float>(value);
      if (key_ == "warps per SM") entry_.launch.warps = static_cast<float>(value);
      if (key_ == "registers per thread") entry_.launch.registers_per_thread = static_cast<float>(value);
      if (key_ == "shared memory") entry_.launch.shared_bytes_per_block = static_cast<float>(value);
      if (key_ == "wait_on_stream") entry_.awaited_stream = whole;
      if (key_ == "wait_on_cuda_event_record_corr_id") entry_.awaited_record = whole;
    } else if (depth_ == entry_depth_ + 3 && wants_shapes() && !entry_.shapes.inputs.empty()) {
      entry_.shapes.inputs.back().push_back(std::max<std::int64_t>(0, whole));
    }
  }

  std::uint32_t intern(const std::string& text) {
    const auto [entry, is_new] = name_ids_.try_emplace(text, profile_.names.size());
    if (is_new) profile_.names.push_back(text);
    return entry->second;
  }

  Span span_called(const std::string& name) {
    return {intern(name),       intern(entry_.process + " " + entry_.thread),
            *entry_.start_us,   *entry_.start_us + *entry_.duration_us,
            entry_.correlation, intern(entry_.process)};
  }

  void add_gpu_work() {
    const std::string& name = entry_.name;
    GpuWork work{span_called(short_name(name)),
                 GpuWork::Kind::kernel,
                 {entry_.device, entry_.stream},
                 entry_.bytes,
                 entry_.launch};
    // Without those two, the track that it is drawn on tells its stream.
    if (entry_.stream < 0) work.stream.second = -2 - std::int64_t{work.thread};
    const bool is_copy = has_text(entry_.category, "memcpy") || name.starts_with("Copy");
    if (is_copy && !has_text(name, "DtoD") && !has_text(name, "DeviceToDevice")) work.kind = GpuWork::Kind::host_copy;
    const auto [traits, is_new] = traits_.try_emplace(name);
    if (is_new) traits->second = {is_communication_kernel(name), tensor_core_precision(name)};
    if (traits->second.first) work.kind = GpuWork::Kind::collective;
    work.precision = traits->second.second;
    profile_.gpu_work.push_back(work);
  }

  static void widen(std::pair<double, double>& range_us, double start_us, double end_us) {
    range_us = {std::min(range_us.first, start_us), std::max(range_us.second, end_us)};
  }

  void add_event() {
    ++events_;
    if (entry_.phase != "X") return;
    const std::string& category = entry_.category;
    const bool is_gpu = category == "kernel" || category.ends_with("memcpy") || category.ends_with("memset");
    if (!entry_.start_us || !(entry_.duration_us >= 0.0)) {
      undated_ += is_gpu ? 1 : 0;
      return;
    }
    const bool is_call = category.ends_with("runtime") || category == "cuda_driver";
    const bool is_operator = category == "cpu_op" || category == "operator" || category == "user_annotation";
    if (is_gpu) add_gpu_work();
    if (is_call) profile_.calls.push_back(span_called(entry_.name));
    if (is_operator) host_spans_.push_back(span_called("an operator"));
    if (category == "cuda_sync")
      profile_.syncs.push_back({entry_.correlation, entry_.device, entry_.stream, entry_.awaited_stream,
                                entry_.awaited_record, intern(entry_.process)});
    if (is_operator && entry_.name.starts_with("ProfilerStep#")) steps_.push_back(span_called(entry_.name));
    if (is_operator && !entry_.shapes.inputs.empty() && entry_.name.starts_with("aten::")) {
      static_cast<Span&>(entry_.shapes) = span_called(entry_.name.substr(6));
      profile_.operators.push_back(std::move(entry_.shapes));
    }
  }

  bool with_operators_;
  int depth_ = 0;
  int entry_depth_ = 3;
  std::string section_;
  std::string key_;
  Entry entry_;
  Profile profile_;
  std::unordered_map<std::string, std::uint32_t> name_ids_;
  std::size_t events_ = 0;
  std::size_t undated_ = 0;
  std::vector<Span> steps_;
  std::vector<Span> host_spans_;
  std::unordered_map<std::string, std::pair<bool, std::optional<Precision>>> traits_;  // by a kernel's whole name
};

}  // namespace

Profile read_profile(const std::string& path, bool with_operators) {
  ByteStream bytes(path);
  Collector collector(with_operators);
  const rapidjson::ParseResult parsed =
      rapidjson::Reader().Parse<rapidjson::kParseNanAndInfFlag | rapidjson::kParseTrailingCommasFlag>(bytes, collector);
  if (parsed.IsError()) {
    const bool is_too_deep = parsed.Code() == rapidjson::kParseErrorTermination;
    reject("{}: byte {}: not valid JSON: {}", path, parsed.Offset(),
           bytes.is_at_end() ? "the file is cut short"
           : is_too_deep     ? "it is nested too deeply"
                             : rapidjson::GetParseError_En(parsed.Code()));
  }
  return with_place([&] { return std::string(path); }, [&] { return std::move(collector).finish(); });
}

}  // namespace dagcast::kineto
