#include "sim/results/step_parts.hpp"

#include <algorithm>
#include <utility>

namespace dagcast {

void TimeSplitter::advance(double StepParts::*part, double until_s) {
  if (until_s > date_s_) parts_.*part += until_s - std::exchange(date_s_, until_s);
}

bool TimeSplitter::joins_stages(const Collective& call) const {
  const Annotations& notes = graph_.annotations();
  if (!notes.training || notes.training->ranks_per_stage == 0) return false;
  const RankGroup& group = notes.rank_groups[call.group];
  return group.front() / notes.training->ranks_per_stage != group.back() / notes.training->ranks_per_stage;
}

// A wait goes first to the host, since faster links would not shorten it; then to another stage; and only then to
// the links.
void TimeSplitter::add(TaskId task) {
  const TaskSpan& span = spans_[task];
  const Pacing& pacing = pacings_[task];
  const Collective& call = graph_.annotations().collectives[task];
  if (call.kind == Collective::Kind::send) return;
  if (call) {
    if (joins_stages(call)) other_stage_came_s_ = std::max(other_stage_came_s_, span.start_s);
    collectives_end_s_ = std::max(collectives_end_s_, span.end_s);
  }
  if (span.worker == kNoId && call.kind != Collective::Kind::receive) return;
  advance(&StepParts::host_s, pacing.issued_s);
  advance(&StepParts::bubble_s, std::min(span.start_s, other_stage_came_s_));
  advance(&StepParts::communication_s, call ? span.end_s : span.start_s);
  if (graph_.annotations().repeats[task]) {
    advance(&StepParts::communication_s, date_s_ + pacing.communication_s);
    advance(&StepParts::host_s, span.end_s - pacing.compute_s);
  }
  advance(&StepParts::compute_s, span.end_s);
}

void TimeSplitter::finish(double end_s) {
  const std::optional<TrainingRun>& training = graph_.annotations().training;
  advance(&StepParts::bubble_s, other_stage_came_s_);
  advance(&StepParts::communication_s, collectives_end_s_);
  advance(training && training->ranks_per_stage > 0 ? &StepParts::bubble_s : &StepParts::communication_s, end_s);
}

}  // namespace dagcast
