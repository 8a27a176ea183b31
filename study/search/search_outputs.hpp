#pragma once

#include "study/search/answer.hpp"

namespace dagcast {

// What a search writes; docs/search.md explains the fields.

/// How many points had each status_of.
std::map<std::string_view, std::size_t> count_statuses(const Logbook& log);

std::string points_table(const Logbook& log, const Question& question, const Answer& answer);
Paper paper_of(const Logbook& log, const Question& question, const Answer& answer);
std::string search_document(const Logbook& log, const Answer& answer, const Paper& paper, std::size_t runs);

}  // namespace dagcast
