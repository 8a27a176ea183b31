#pragma once

#include <string>
#include <vector>

namespace dagcast {

/// Does all that the program `dagcast` does with these arguments, and returns its exit status. Once in a process.
int run_command_line(const std::vector<std::string>& arguments);

}  // namespace dagcast
