#include <algorithm>
#include <pugixml.hpp>

#include "core/text.hpp"
#include "study/gate/gate.hpp"

namespace dagcast {

void write_junit(std::ostream& out, const std::string& suite_name, const std::vector<GateCase>& cases) {
  // XML cannot hold control characters, even escaped.
  const auto set = [](pugi::xml_node node, const char* name, std::string_view text) {
    node.append_attribute(name) = printable(text).c_str();
  };
  pugi::xml_document document;
  pugi::xml_node suite = document.append_child("testsuites").append_child("testsuite");
  set(suite, "name", suite_name);
  set(suite, "tests", std::to_string(cases.size()));
  set(suite, "failures", std::to_string(std::ranges::count_if(cases, &GateCase::fails)));
  set(suite, "errors", std::to_string(std::ranges::count(cases, GateCase::Kind::inconclusive, &GateCase::kind)));
  for (const GateCase& one : cases) {
    pugi::xml_node test = suite.append_child("testcase");
    set(test, "classname", suite_name);
    set(test, "name", one.name);
    if (one.kind == GateCase::Kind::passed) continue;
    const bool is_open = one.kind == GateCase::Kind::inconclusive;
    pugi::xml_node remark = test.append_child(one.fails() ? "failure" : (is_open ? "error" : "system-out"));
    remark.text() = printable(std::string(one.kind_name()) + ": " + one.detail).c_str();
    if (!one.fails() && !is_open) continue;
    set(remark, "type", one.kind_name());
    set(remark, "message", one.detail);
  }
  document.save(out, "  ");
}

}  // namespace dagcast
