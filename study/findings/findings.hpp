#pragma once

#include <optional>
#include <string>
#include <vector>

namespace dagcast {

// Why a setting came out as it did, and whether that would hold. docs/verdicts.md explains each field.

struct GapPart {
  std::string name;
  double time_s;
};

struct Gap {
  std::string loser;
  double time_s = 0;
  std::vector<GapPart> parts;  // they add up to it, the largest first; inference has none
  std::optional<std::string> cause;
  std::string text;
};

struct Gain {
  std::string change;
  std::optional<double> share;  // of the winner's time; nothing if those runs failed
  bool is_clear = false;
};

struct Explanation {
  std::string winner;
  std::vector<Gap> gaps;
  std::vector<Gain> gains;
  std::string gains_text;
};

/// The comparison again, with something changed.
struct Trial {
  std::string assumption;
  std::string change;
  std::string outcome;  // holds, unclear, changes, reverses or failed
  std::vector<std::string> leaders;
  std::optional<double> margin;  // the best rival's time over that of the comparison's own best, less 1
};

struct Robustness {
  std::optional<bool> holds;  // nothing if it could not be tested
  std::optional<std::string> decided_by;
  std::string text;
  std::vector<Trial> trials;
};

}  // namespace dagcast
