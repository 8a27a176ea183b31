#pragma once

#include "study/search/logbook.hpp"

namespace dagcast {

struct SearchEnd {
  Question question;       // with each limit on the best made absolute
  bool is_settled = true;  // every step from the best point was tried
};

/// Fills the logbook with a search for its study's goal. It visits the same points however the runs are done.
SearchEnd search(Logbook& log, const Simulator& simulate);

}  // namespace dagcast
