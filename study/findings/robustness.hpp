#pragma once

#include "study/analysis/analysis.hpp"

namespace dagcast {

/// Raises InputError if the study can have no verdict to test.
void check_robust(const Study& study);

/// Repeats each setting's comparison with each assumption moved by its error, and under the other runtimes. Adds the
/// outcome to the settings and to the headline.
void test_verdicts(const Study& study, Analysis& analysis, const Simulator& simulate);

}  // namespace dagcast
