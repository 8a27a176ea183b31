#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "study/analysis/analysis.hpp"

namespace dagcast {

/// What python/dagcast/figures.py draws.
struct Chart {
  struct Mark {
    double x;  // for bars, the place of its tick
    double y;
    double margin = 0;  // half its 95% interval
  };
  struct Series {
    std::string label;
    std::vector<Mark> marks = {};
  };

  std::string name;
  std::string kind;  // bars, lines or points
  std::string x_label;
  std::string y_label;
  std::vector<std::pair<double, std::string>> ticks = {};
  std::vector<Series> series = {};
  std::vector<Mark> bound = {};
};

struct Table {
  struct Cell {
    std::string text;
    bool is_bold = false;
  };

  std::string name;
  std::string note;
  std::size_t text_columns;             // the others hold figures
  std::vector<std::vector<Cell>> rows;  // the heading first
};

std::string to_latex(const Table& table);
std::string to_markdown(const Table& table);

/// Figures and tables for a paper.
struct Paper {
  std::vector<Chart> charts;
  std::vector<Table> tables;
};

Paper paper_of(const Study& study, const Analysis& analysis);

/// The unit in which some values read best.
class Scale {
 public:
  /// `unit` is s, J, B or any other, which takes no prefix.
  Scale(std::string_view unit, double largest);

  std::string label(std::string_view name) const;
  Chart::Mark mark(double x, const Series& series) const;
  double of(double value) const { return value / factor_; }
  /// "12.3 ± 0.4"
  std::string cell(const std::optional<Series>& series, bool has_margin = true) const;

 private:
  std::string unit_;
  double largest_;
  double factor_ = 1;
};

/// "GPU memory" for devices.gpu.memory.
std::string in_plain_words(const std::string& path);

using Files = std::map<std::string, std::string>;  // contents by name

Files table_files(const Paper& paper);
/// Drawn by matplotlib, as PDF and SVG. Raises InputError if it is missing.
Files figure_files(const Paper& paper);

}  // namespace dagcast
