#pragma once

#include "core/graph/graph_builder.hpp"
#include "core/io/field.hpp"

namespace dagcast {

// What the readers of a graph file's sections have in common.

inline std::uint32_t read_index(const Field& field) { return static_cast<std::uint32_t>(field.integer(0, INT32_MAX)); }

std::vector<GroupTime> read_times(const Field& field);

/// The cost of a task or a subtask.
Operation read_operation(const Field& item);

/// Where a task's entry said something that can be checked only at the end of the file.
struct Mention {
  TaskId task = kNoId;
  int line = 0;
  const char* key = "";

  std::string place(const std::string& origin) const {
    return fmt::format("{}:{}: tasks.{}{}{}", origin, line, task, *key == '\0' ? "" : ".", key);
  }
};

}  // namespace dagcast
