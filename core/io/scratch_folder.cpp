#include "core/io/scratch_folder.hpp"

#include <cstdlib>
#include <filesystem>

#include "core/error.hpp"

namespace dagcast {

ScratchFolder::ScratchFolder() : path_(std::filesystem::temp_directory_path() / "dagcast-XXXXXX") {
  if (mkdtemp(path_.data()) == nullptr) throw SimulationError("cannot make the folder " + path_);
}

ScratchFolder::~ScratchFolder() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

}  // namespace dagcast
