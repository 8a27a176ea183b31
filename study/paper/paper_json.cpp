#include "study/paper/paper_json.hpp"

namespace dagcast {

void to_json(Json& json, const Table::Cell& cell) { json = cell.text; }
DAGCAST_JSON_TO(Chart::Mark, x, y, margin)
DAGCAST_JSON_TO(Chart::Series, label, marks)
DAGCAST_JSON_TO(Chart, name, kind, x_label, y_label, ticks, series, bound)

Json json_of(const Paper& paper) {
  Json tables = Json::array();
  for (const Table& table : paper.tables)
    tables.push_back(
        {{"name", table.name}, {"cells", table.rows}, {"latex", to_latex(table)}, {"markdown", to_markdown(table)}});
  return {{"charts", paper.charts}, {"tables", tables}};
}

}  // namespace dagcast
