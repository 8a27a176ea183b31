#include "study/study_folder.hpp"

#include <array>
#include "core/io/files.hpp"
#include "study/sweep/inputs.hpp"

namespace dagcast {
namespace {

constexpr const char* kListName = ".written";
constexpr const char* kKeptFolder = "replaced";
constexpr std::array kStudyOutputs{"results.csv", "manifest.json", "summary.csv", "differences.csv", "report.html"};

std::string content_or_nothing(const std::string& path) { return path_exists(path) ? read_file(path) : ""; }

}  // namespace

StudyFolder::StudyFolder(std::filesystem::path path) : path_(std::move(path)) {}

void StudyFolder::claim(Outputs& outputs) const {
  for (const char* name : kStudyOutputs)
    outputs.claim("--out", path_ / name, [this](const std::string& file) { return is_ours(file); });
}

// A folder may have been copied without its hidden list. Its manifest then vouches for it, by the hash of the results.
bool StudyFolder::is_ours(const std::string& file) const {
  if (path_exists(path_ / kListName))
    return read_file(path_ / kListName).find(sha256_of(read_file(file))) != std::string::npos;
  return content_or_nothing(path_ / "manifest.json").find(sha256_of(content_or_nothing(path_ / "results.csv"))) !=
         std::string::npos;
}

// The list comes first and names the files as they are too, so a kill at any moment leaves them all vouched for.
void StudyFolder::write(const std::map<std::string, std::string>& files) const {
  const bool has_list = path_exists(path_ / kListName);
  std::string list;
  for (const auto& [name, content] : files) {
    list += sha256_of(content) + "\n";
    if (!path_exists(path_ / name)) continue;
    const std::string earlier = read_file(path_ / name);
    if (is_ours(path_ / name)) list += sha256_of(earlier) + "\n";
    // The manifest cannot tell whether the other files were edited, so those are kept.
    if (!has_list && name != "results.csv" && name != "manifest.json" && earlier != content) {
      std::filesystem::create_directories(path_ / kKeptFolder);
      write_file(path_ / kKeptFolder / name, [&](std::ostream& out) { out << earlier; });
    }
  }
  write_file(path_ / kListName, [&](std::ostream& out) { out << list; });
  for (const auto& file : files) write_file(path_ / file.first, [&](std::ostream& out) { out << file.second; });
}

}  // namespace dagcast
