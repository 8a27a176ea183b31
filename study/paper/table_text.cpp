#include <fmt/core.h>

#include "core/text.hpp"
#include "study/paper/paper.hpp"

namespace dagcast {
namespace {

using Escapes = std::map<std::string_view, std::string_view>;

std::string escape(const std::string& text, const Escapes& escapes) {
  const std::string line = printable(text);
  std::string escaped;
  for (std::string_view rest = line; !rest.empty();) {
    const auto found = std::ranges::find_if(escapes, [&](const auto& one) { return rest.starts_with(one.first); });
    escaped += found == escapes.end() ? rest.substr(0, 1) : found->second;
    rest.remove_prefix(found == escapes.end() ? 1 : found->first.size());
  }
  return escaped;
}

// A bracket or a star after the end of a row would be read as its argument.
std::string latex_cell(const Table::Cell& cell) {
  static const Escapes kEscapes{{"\\", R"(\textbackslash{})"},
                                {"&", R"(\&)"},
                                {"%", R"(\%)"},
                                {"$", R"(\$)"},
                                {"#", R"(\#)"},
                                {"_", R"(\_)"},
                                {"{", R"(\{)"},
                                {"}", R"(\})"},
                                {"~", R"(\textasciitilde{})"},
                                {"^", R"(\textasciicircum{})"},
                                {"<", R"(\textless{})"},
                                {">", R"(\textgreater{})"},
                                {"|", R"(\textbar{})"},
                                {"[", "{[}"},
                                {"*", "{*}"},
                                {"--", "-{}-{}"},
                                {"\u00b1", R"($\pm$)"},
                                {"\u00b5", R"($\mu$)"},
                                {"\u03bc", R"($\mu$)"}};
  // A long name, such as a plan, is broken after its commas.
  constexpr std::size_t kLongestLine = 24;
  std::vector<std::string> lines;
  for (const std::string& piece : split(cell.text, ',')) {
    if (!lines.empty()) lines.back() += ',';
    if (lines.empty() || lines.back().size() + piece.size() > kLongestLine) lines.emplace_back();
    lines.back() += piece;
  }
  for (std::string& line : lines)
    line = cell.is_bold ? R"(\textbf{)" + escape(line, kEscapes) + "}" : escape(line, kEscapes);
  return lines.size() < 2 ? join(lines) : R"(\begin{tabular}[t]{@{}l@{}})" + join(lines, R"(\\)") + R"(\end{tabular})";
}

std::string markdown_cell(const Table::Cell& cell) {
  static const Escapes kEscapes{{"\\", R"(\\)"}, {"|", R"(\|)"}, {"*", R"(\*)"}, {"_", R"(\_)"}, {"`", R"(\`)"},
                                {"[", R"(\[)"},  {"<", R"(\<)"}, {"&", R"(\&)"}, {"~", R"(\~)"}, {"$", R"(\$)"}};
  const std::string text = escape(cell.text, kEscapes);
  return cell.is_bold ? "**" + text + "**" : text;
}

std::string row_text(const std::vector<Table::Cell>& row, std::string (*spell)(const Table::Cell&),
                     std::string_view separator) {
  std::vector<std::string> cells;
  std::ranges::transform(row, std::back_inserter(cells), spell);
  return join(cells, separator);
}

}  // namespace

std::string to_latex(const Table& table) {
  std::string text = fmt::format("% {}\n% It needs \\usepackage{{booktabs}}.\n\\begin{{tabular}}{{{}{}}}\n\\toprule\n",
                                 printable(table.note), std::string(table.text_columns, 'l'),
                                 std::string(table.rows.front().size() - table.text_columns, 'r'));
  for (const std::vector<Table::Cell>& row : table.rows)
    text += row_text(row, latex_cell, " & ") + (&row == table.rows.data() ? " \\\\\n\\midrule\n" : " \\\\\n");
  return text + "\\bottomrule\n\\end{tabular}\n";
}

std::string to_markdown(const Table& table) {
  std::string text;
  for (const std::vector<Table::Cell>& row : table.rows) {
    text += "| " + row_text(row, markdown_cell, " | ") + " |\n";
    if (&row != table.rows.data()) continue;
    for (std::size_t column = 0; column < row.size(); ++column) text += column < table.text_columns ? "|:--" : "|--:";
    text += "|\n";
  }
  return text + "\n" + markdown_cell({table.note}) + "\n";
}

Files table_files(const Paper& paper) {
  Files files;
  for (const Table& table : paper.tables)
    files.insert({{table.name + ".tex", to_latex(table)}, {table.name + ".md", to_markdown(table)}});
  return files;
}

}  // namespace dagcast
