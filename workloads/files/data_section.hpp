#pragma once

#include <deque>

#include "workloads/files/graph_fields.hpp"
#include "workloads/files/name_table.hpp"

namespace dagcast {

/// A graph file's data. They may come before or after the tasks that use them, so they have provisional ids until the
/// end.
class DataSection {
 public:
  explicit DataSection(GraphBuilder& builder) : builder_(builder) {}

  /// A key that came through `<<` yields to one that is there already.
  void read(const Field& entry, bool may_repeat);

  /// These return the provisional id.
  DataId mention(const Field& name, TaskId task, const char* key) {
    const DataId id = draft_of(name.text());
    if (drafts_[id].first_mention.task == kNoId) drafts_[id].first_mention = {task, name.line(), key};
    return id;
  }
  DataId use(const Field& name, TaskId task, const char* key) {
    const DataId id = mention(name, task, key);
    if (drafts_[id].first_use == kNoId) drafts_[id].first_use = used_data_++;
    return id;
  }

  /// Adds the data to the graph, and returns their ids by provisional id.
  std::vector<DataId> finish(const std::string& origin);

 private:
  struct Draft {
    std::optional<Datum> datum;
    Home home;
    std::uint32_t position = kNoId;
    std::uint32_t first_use = kNoId;
    Mention first_mention;
  };

  DataId draft_of(const std::string& name) {
    const DataId id = names_.add(name);
    if (id == drafts_.size()) drafts_.emplace_back();
    return id;
  }
  [[noreturn]] void refuse_unknown(DataId id, const std::string& origin) const;

  GraphBuilder& builder_;
  NameTable names_;
  std::deque<Draft> drafts_;
  std::uint32_t used_data_ = 0;
};

}  // namespace dagcast
