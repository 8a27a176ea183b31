#pragma once

#include <filesystem>
#include <map>
#include <string>

#include "core/io/outputs.hpp"

namespace dagcast {

/// The tables, the manifest and the report in a study's --out. CSV has no room for a seal, so the folder keeps a list
/// of the checksums of what was written there.
class StudyFolder {
 public:
  explicit StudyFolder(std::filesystem::path path);

  void claim(Outputs& outputs) const;
  /// Contents by name.
  void write(const std::map<std::string, std::string>& files) const;

 private:
  bool is_ours(const std::string& file) const;

  std::filesystem::path path_;
};

}  // namespace dagcast
