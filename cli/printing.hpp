#pragma once

#include <string>
#include <vector>

#include "study/analysis/analysis.hpp"
#include "study/listener.hpp"

namespace dagcast {

using Row = std::vector<std::string>;

inline Row operator+(Row left, const Row& right) {
  left.insert(left.end(), right.begin(), right.end());
  return left;
}

/// Aligned columns. The first `text_columns` are flush left, and the figures after them flush right.
void print_table(const std::vector<Row>& rows, std::size_t text_columns);
/// After an empty line, and wrapped.
void print_paragraph(const std::string& text);
void print_warnings(const std::vector<std::string>& warnings);

/// Notes on standard error, and a bar there unless `only_on_terminal` forbids it.
Listener make_listener(bool only_on_terminal);
void print_headline(const Analysis& analysis);

/// The columns of `state_cells`.
Row state_columns();
/// The shares of a worker's time, or of several workers'.
Row state_cells(const WorkerResult& times);
/// "12 tasks: 61.0% executing, 30.0% queued, 9.0% stalled"
std::string describe_path(const CriticalPath& path);

/// "61.0% launch, 39.0% scheduling", of the overhead
std::string describe_overheads(const WorkerResult& times);
/// "darts (prefetch=10)": as it was typed, with the options that the runtime added
std::string describe_scheduler(const std::string& given, const std::map<std::string, std::string>& options);
/// "1.2 s +/- 0.5%"
std::string with_margin(const std::optional<Series>& series, std::string (*format)(double));
/// "3 devices.gpu.count x 2 scheduler"
std::string describe_axes(const Study& study);
/// "12.5%"; 0% of nothing.
std::string format_share(double part, double whole);
/// "80.0% measured, 20.0% estimated"
std::string describe_costs(const CostShare& share);
/// ", where the recorded run took 2 s", or nothing
std::string describe_recorded(std::optional<double> recorded_s);
/// "gemini (devices.gpu.count=4)"
std::string describe_platform(const std::string& name, const std::vector<std::string>& overrides);

}  // namespace dagcast
