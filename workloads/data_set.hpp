#pragma once

#include <algorithm>

#include "workloads/microbatch_pass.hpp"

namespace dagcast {

/// The samples that a network is trained on. They become data in the first epoch, and later ones read them again.
class DataSet {
 public:
  DataSet(const TrainingPlan& plan, MicrobatchPass& pass) : plan_(plan), pass_(pass) {}

  /// Calls `add_step` with the size of each batch of each epoch.
  template <class AddStep>
  void for_each_batch(AddStep add_step) {
    for (std::uint64_t epoch = 0; epoch < plan_.epochs; ++epoch) {
      next_ = 0;
      for (std::uint64_t done = 0; done < plan_.samples; done += plan_.batch)
        add_step(std::min(plan_.batch, plan_.samples - done));
    }
  }

  /// For each micro-batch of an epoch in turn.
  Samples take(const Microbatch& microbatch) {
    if (next_ == samples_.size()) samples_.push_back(pass_.add_samples(microbatch));
    return samples_[next_++];
  }

 private:
  const TrainingPlan& plan_;
  MicrobatchPass& pass_;
  std::vector<Samples> samples_;
  std::size_t next_ = 0;
};

}  // namespace dagcast
