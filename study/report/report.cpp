#include "study/report/report.hpp"

#include <ostream>

#include "study/analysis/analysis_json.hpp"
#include "study/report/assets.hpp"

namespace dagcast {
namespace {

// Users' text reaches the page only this way. In JSON a "<" can only be inside a string, and escaped there it cannot
// end the element.
void write_data(std::ostream& out, const std::string& attribute, std::string_view json) {
  out << R"(<script type="application/json" )" << attribute << '>';
  for (std::size_t at = 0; (at = json.find('<')) != std::string_view::npos; json.remove_prefix(at + 1))
    out << json.substr(0, at) << "\\u003c";
  out << json << "</script>\n";
}

}  // namespace

void write_report(std::ostream& out, const Study& study, const Analysis& analysis,
                  const std::vector<Timeline>& timelines) {
  out << dagcast_report_page;
  write_data(out, R"(id="study-data")", report_data(study, analysis));
  for (const Timeline& timeline : timelines)
    write_data(out, "data-configuration=\"" + std::to_string(timeline.configuration) + '"', timeline.profile);
  out << "<script>\n/* plotly.js: Copyright Plotly, Inc., under the MIT licence. */\n"
      << dagcast_report_plotly << "</script>\n";
  out << "<script>\n" << dagcast_report_script << "</script>\n";
}

}  // namespace dagcast
