#include "core/graph/annotations.hpp"

#include <utility>

#include "core/error.hpp"

namespace dagcast {

void link_subtasks(Unfolding& unfolding) {
  std::vector<std::uint32_t> writers(unfolding.parts.size(), kNoId);
  std::vector<std::vector<std::uint32_t>> readers(unfolding.parts.size());
  for (std::uint32_t id = 0; id < unfolding.subtasks.size(); ++id) {
    const auto wait_for = [&](std::uint32_t earlier) {
      if (earlier == kNoId) return;
      if (earlier == id) reject("a subtask names one part twice");
      unfolding.subtasks[earlier].successors.push_back(id);
      ++unfolding.subtasks[id].predecessors;
    };
    for (const Access access : unfolding.subtasks[id].accesses) {
      if (access.mode > AccessMode::update) reject("a subtask may only read, write and update");
      wait_for(writers.at(access.data));
      if (access.mode == AccessMode::read) {
        readers[access.data].push_back(id);
        continue;
      }
      for (const std::uint32_t reader : std::exchange(readers[access.data], {})) wait_for(reader);
      writers[access.data] = id;
    }
  }
}

void check_unfolding(const Unfolding& unfolding, std::span<const Access> arguments) {
  for (const Unfolding::Part& part : unfolding.parts) {
    if (part.argument >= arguments.size())
      reject("its unfolding has a part of access {}, counting from 0, but the task has {}", part.argument,
             arguments.size());
  }
  for (const Unfolding::Subtask& subtask : unfolding.subtasks) {
    for (const Access access : subtask.accesses) {
      if (access.mode != AccessMode::read && arguments[unfolding.parts[access.data].argument].mode == AccessMode::read)
        reject("its unfolding writes a part of a datum that the task only reads");
    }
  }
}

}  // namespace dagcast
