// The format is that of "Paje trace file format" by Schnorr, Stein and Chassin de Kergommeaux: a header that declares
// each kind of line, then lines in order of time.

#include <algorithm>
#include <ostream>

#include "core/error.hpp"
#include "core/text.hpp"
#include "sim/traces/trace.hpp"

namespace dagcast {
namespace {

enum class Line : std::uint8_t {
  container_type,
  state_type,
  variable_type,
  event_type,
  link_type,
  create,
  destroy,
  task_start,
  task_end,
  set_variable,
  eviction,
  transfer_start,
  transfer_end,
  overhead
};

// In the order of Line.
constexpr std::array kDeclarations{
    "PajeDefineContainerType,Alias string,Type string,Name string",
    "PajeDefineStateType,Alias string,Type string,Name string",
    "PajeDefineVariableType,Alias string,Type string,Name string,Color color",
    "PajeDefineEventType,Alias string,Type string,Name string",
    "PajeDefineLinkType,Alias string,Type string,StartContainerType string,EndContainerType string,Name string",
    "PajeCreateContainer,Time date,Alias string,Type string,Container string,Name string",
    "PajeDestroyContainer,Time date,Type string,Name string",
    "PajePushState,Time date,Type string,Container string,Value string,Task string",
    "PajePopState,Time date,Type string,Container string",
    "PajeSetVariable,Time date,Type string,Container string,Value double",
    "PajeNewEvent,Time date,Type string,Container string,Value string",
    "PajeStartLink,Time date,Type string,Container string,StartContainer string,Value string,Key string,Bytes string",
    "PajeEndLink,Time date,Type string,Container string,EndContainer string,Value string,Key string",
    "PajeAddVariable,Time date,Type string,Container string,Value double"};

// The format has no escapes: a string ends at the next quote, or with its line.
std::string paje_string(const std::string& text) {
  std::string plain = printable(text);
  std::replace(plain.begin(), plain.end(), '"', '\'');
  return '"' + (plain.empty() ? "?" : plain) + '"';
}

class PajeTraceWriter {
 public:
  PajeTraceWriter(std::ostream& out, const Scenario& scenario, const Trace& trace)
      : out_(out), machine_(scenario.machine), graph_(scenario.graph), trace_(trace), used_(machine_.nodes().size()) {}

  void write() {
    write_header();
    for (WorkerId worker = 0; worker < machine_.workers().size(); ++worker)
      emit(Line::create, "0 w{} W p {}", worker, paje_string(machine_.workers()[worker].name));
    for (MemoryId memory = 0; memory < machine_.nodes().size(); ++memory) {
      emit(Line::create, "0 m{} M p {}", memory, paje_string(machine_.nodes()[memory].name + " memory"));
      emit(Line::set_variable, "0 U m{} 0", memory);
    }
    for (WorkerId worker = 0; !trace_.overheads.empty() && worker < machine_.workers().size(); ++worker) {
      for (const std::string_view cause : kOverheadCauseNames) emit(Line::set_variable, "0 {} w{} 0", cause, worker);
    }
    const std::vector<Moment> moments = sorted_moments();
    for (const Moment& moment : moments) write_moment(moment);
    emit(Line::destroy, "{:.9f} P p", moments.empty() ? 0 : moments.back().time_s);
  }

 private:
  struct Moment {
    double time_s;
    Line line;
    std::uint32_t index;  // in the trace's list of that kind
  };

  template <class... Args>
  void emit(Line line, fmt::format_string<Args...> format, Args&&... args) {
    out_ << static_cast<int>(line) << ' ' << fmt::format(format, std::forward<Args>(args)...) << '\n';
  }

  void write_header() {
    for (std::size_t line = 0; line < kDeclarations.size(); ++line) {
      const std::vector<std::string> words = split(kDeclarations.at(line), ',');
      out_ << "%EventDef " << words.front() << ' ' << line << '\n';
      for (const std::string& field : std::span(words).subspan(1)) out_ << "% " << field << '\n';
      out_ << "%EndEventDef\n";
    }
    emit(Line::container_type, "P 0 Platform");
    emit(Line::container_type, "W P Worker");
    emit(Line::container_type, "M P Memory");
    emit(Line::state_type, "K W Kernel");
    emit(Line::variable_type, R"(U M "Used bytes" "0.2 0.4 0.8")");
    for (const std::string_view cause : kOverheadCauseNames)
      emit(Line::variable_type, R"({0} W "Seconds of {0} overhead" "0.8 0.4 0.2")", cause);
    emit(Line::event_type, "E M Eviction");
    emit(Line::link_type, "T P M M Transfer");
    emit(Line::create, "0 p P 0 platform");
  }

  std::vector<Moment> sorted_moments() const {
    std::vector<Moment> moments;
    // Rounding must not let a task start before its worker's last one has ended.
    std::vector<double> free_at_s(machine_.workers().size());
    for (std::uint32_t index = 0; index < trace_.executions.size(); ++index) {
      const Trace::Execution& execution = trace_.executions[index];
      double& clock_s = free_at_s[execution.worker];
      moments.push_back({clock_s = std::max(clock_s, execution.start_s), Line::task_start, index});
      moments.push_back({clock_s = std::max(clock_s, execution.end_s), Line::task_end, index});
    }
    for (std::uint32_t index = 0; index < trace_.transfers.size(); ++index) {
      const Trace::Transfer& transfer = trace_.transfers[index];
      moments.push_back({transfer.start_s, Line::transfer_start, index});
      moments.push_back({std::max(transfer.start_s, transfer.end_s), Line::transfer_end, index});
    }
    for (std::uint32_t index = 0; index < trace_.buffer_events.size(); ++index)
      moments.push_back({std::max(0.0, trace_.buffer_events[index].time_s), Line::set_variable, index});
    for (std::uint32_t index = 0; index < trace_.overheads.size(); ++index)
      moments.push_back({trace_.overheads[index].end_s, Line::overhead, index});
    std::ranges::stable_sort(moments, {}, &Moment::time_s);
    return moments;
  }

  void write_moment(const Moment& moment) {
    const std::string time = fmt::format("{:.9f}", moment.time_s);
    if (moment.line == Line::task_start) {
      const Trace::Execution& execution = trace_.executions[moment.index];
      const std::string& kernel = graph_.operations()[execution.operation].kernel;
      const std::string name = trace_.task_name(graph_, execution.task);
      emit(moment.line, "{} K w{} {} {}", time, execution.worker, paje_string(kernel.empty() ? name : kernel),
           paje_string(name));
    } else if (moment.line == Line::task_end) {
      emit(moment.line, "{} K w{}", time, trace_.executions[moment.index].worker);
    } else if (moment.line == Line::overhead) {
      const Trace::Overhead& overhead = trace_.overheads[moment.index];
      emit(moment.line, "{} {} w{} {:.9f}", time, kOverheadCauseNames.at(static_cast<std::size_t>(overhead.cause)),
           overhead.worker, overhead.end_s - overhead.start_s);
    } else if (moment.line == Line::set_variable) {
      const Trace::BufferEvent& event = trace_.buffer_events[moment.index];
      emit(moment.line, "{} U m{} {}", time, event.memory, used_[event.memory] += trace_.change_bytes(graph_, event));
      if (event.kind == Trace::BufferEvent::Kind::evicted)
        emit(Line::eviction, "{} E m{} {}", time, event.memory, paje_string(trace_.data_name(graph_, event.data)));
    } else {
      const Trace::Transfer& transfer = trace_.transfers[moment.index];
      const bool starts = moment.line == Line::transfer_start;
      emit(moment.line, "{} T p m{} {} {}{}", time, starts ? transfer.source : transfer.target,
           paje_string(trace_.transfer_name(graph_, transfer)), moment.index,
           starts ? fmt::format(" {}", transfer.bytes) : "");
    }
  }

  std::ostream& out_;
  const Machine& machine_;
  const TaskGraph& graph_;
  const Trace& trace_;
  std::vector<std::int64_t> used_;
};

}  // namespace

void write_paje_trace(std::ostream& out, const Scenario& scenario, const Trace& trace) {
  PajeTraceWriter(out, scenario, trace).write();
}

}  // namespace dagcast
