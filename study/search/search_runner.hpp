#pragma once

#include "study/search/answer.hpp"
#include "study/sweep/executors.hpp"

namespace dagcast {

/// In the words of `dagcast search`.
struct SearchRequest {
  std::string path;             // of a study file with the block `search`
  std::string text = {};        // in place of that file's own; paths then start from the current folder
  std::string out_folder = {};  // empty to keep nothing
  Executor executor = {};
  bool wants_figures = false;
  bool force = false;
};

struct SearchOutcome {
  Study study;
  Answer answer = {};
  std::map<std::string_view, std::size_t> statuses = {};  // of the points that were tried
  std::size_t runs = 0;
  std::size_t started_runs = 0;  // those that were not done before
  std::string expected_error = {};
  std::string document = {};  // search.json
};

/// Only for a process with one thread.
SearchOutcome run_search(SearchRequest request, const Listener& listener);

}  // namespace dagcast
