#pragma once

#include <deque>
#include <unordered_map>

#include "workloads/files/data_section.hpp"

namespace dagcast {

/// A graph file's tasks. Each is kept as a compact draft, since it may name data, tasks and unfoldings that come later.
class TaskSection {
 public:
  TaskSection(GraphBuilder& builder, DataSection& data, std::string origin)
      : builder_(builder), data_(data), origin_(std::move(origin)) {}

  void read(const Field& item);
  /// Adds the data and the tasks to the graph, whose unfoldings have these names.
  void finish(const NameTable& unfoldings);
  std::string place_of(TaskId task) const { return Mention{task, lines_[task]}.place(origin_); }

 private:
  struct Draft {
    Task task;
    std::uint32_t accesses;
    bool is_named;
  };
  /// What a task refers to, by its number in a table of names.
  struct Reference {
    Mention mention;
    std::uint32_t name;
  };

  OperationId read_cost(const Field& item);
  void read_accesses(const Field& list, TaskId task, std::size_t mode);
  void read_annotations(const Field& item, TaskId task);
  std::vector<TaskId> find_awaited_tasks() const;
  void add_unfolding(const Reference& reference, const NameTable& unfoldings, std::span<const Access> accesses);
  void check_requests() const;

  GraphBuilder& builder_;
  DataSection& data_;
  std::string origin_;
  std::deque<Draft> drafts_;
  std::deque<Access> accesses_;
  std::vector<int> lines_;
  std::string cost_text_;                               // of the task at hand
  std::unordered_map<std::string, OperationId> costs_;  // by such a text
  NameTable awaited_names_;
  NameTable unfolding_names_;
  std::deque<Reference> awaited_;
  std::deque<Reference> unfoldings_;
  std::deque<std::pair<TaskId, DataId>> hints_;
  std::vector<std::pair<TaskId, double>> submissions_s_;
  std::vector<Mention> requests_;
};

}  // namespace dagcast
