#include "study/study_folder.hpp"

#include <unistd.h>

#include "core/error.hpp"
#include "core/io/files.hpp"
#include "study/sweep/inputs.hpp"

namespace dagcast {
namespace {

namespace fs = std::filesystem;

constexpr const char* kKeptFolder = "replaced";

std::string content_or_nothing(const std::string& path) { return path_exists(path) ? read_file(path) : ""; }

}  // namespace

const StudyFolder::Layout& StudyFolder::of_study() {
  static const Layout kLayout{
      "--out",
      ".written",
      "paper/",
      {"results.csv", "manifest.json", "summary.csv", "differences.csv", "findings.json", "report.html"}};
  return kLayout;
}

const StudyFolder::Layout& StudyFolder::of_search() {
  static const Layout kLayout{"--out", ".written-by-search", "paper/", {"search.json", "points.csv"}};
  return kLayout;
}

const StudyFolder::Layout& StudyFolder::of_comparison() {
  static const Layout kLayout{"--figures", ".written-by-compare", "", {}};
  return kLayout;
}

void make_folder(const fs::path& folder) {
  std::error_code error;
  fs::create_directories(folder, error);
  if (!error && access(folder.c_str(), W_OK) != 0) error.assign(errno, std::generic_category());
  if (error) reject("{}: cannot make a folder to write in: {}", folder.string(), error.message());
}

void StudyFolder::claim(Outputs& outputs) const {
  for (const std::string& name : layout_.names)
    outputs.claim(layout_.flag, path_ / name, [this](const std::string& file) { return is_ours(file); });
}

void StudyFolder::lock(std::optional<FileLock>& lock) const {
  lock.emplace(
      path_ / ".running",
      fmt::format("--out {}: another study is running there; wait for it, or name another folder", path_.string()));
}

// A folder may have been copied without its hidden list. Its manifest then vouches for it, by the hash of the results.
bool StudyFolder::is_ours(const std::string& file) const {
  if (path_exists(path_ / layout_.list_name))
    return read_file(path_ / layout_.list_name).find(sha256_of(read_file(file))) != std::string::npos;
  return content_or_nothing(path_ / "manifest.json").find(sha256_of(content_or_nothing(path_ / "results.csv"))) !=
         std::string::npos;
}

// By name too, since a user's copy of a figure has the same checksum.
std::vector<std::string> StudyFolder::earlier_paper() const {
  const std::string list = content_or_nothing(path_ / layout_.list_name);
  std::vector<std::string> names;
  std::error_code ignored;
  for (const auto& entry : fs::directory_iterator(path_ / layout_.paper_folder, ignored)) {
    const std::string name = layout_.paper_folder + entry.path().filename().string();
    if (list.find(" " + name + "\n") != std::string::npos && entry.is_regular_file() && is_ours(entry.path()))
      names.push_back(name);
  }
  return names;
}

void StudyFolder::write(Files files, const Paper& paper, bool wants_figures, Outputs outputs) const {
  const std::vector<std::string> earlier = earlier_paper();
  const auto add = [&](const Files& more) {
    for (const auto& [name, content] : more) files[layout_.paper_folder + name] = content;
  };
  add(table_files(paper));
  // The results are worth keeping without the figures.
  std::optional<InputError> failure;
  try {
    if (wants_figures || std::ranges::any_of(earlier, [](const std::string& name) { return name.ends_with(".pdf"); }))
      add(figure_files(paper));
  } catch (const InputError& error) {
    failure = error;
  }
  for (const auto& file : files)
    outputs.claim(layout_.flag, path_ / file.first, [this](const std::string& path) { return is_ours(path); });
  make_folder(path_ / layout_.paper_folder);
  for (const std::string& name : earlier) {
    if (!files.contains(name)) fs::remove(path_ / name);
  }
  replace(files);
  if (failure) reject("{}", failure->what());
}

// The list comes first and names the files as they are too, so a kill at any moment leaves them all vouched for.
void StudyFolder::replace(const Files& files) const {
  const bool has_list = path_exists(path_ / layout_.list_name);
  std::string list;
  for (const auto& [name, content] : files) {
    list += fmt::format("{} {}\n", sha256_of(content), name);
    if (!path_exists(path_ / name)) continue;
    const std::string earlier = read_file(path_ / name);
    if (is_ours(path_ / name)) list += fmt::format("{} {}\n", sha256_of(earlier), name);
    // The manifest cannot tell whether the other files were edited, so those are kept.
    if (!has_list && name != "results.csv" && name != "manifest.json" && earlier != content) {
      make_folder((path_ / kKeptFolder / name).parent_path());
      write_file(path_ / kKeptFolder / name, [&](std::ostream& out) { out << earlier; });
    }
  }
  write_file(path_ / layout_.list_name, [&](std::ostream& out) { out << list; });
  for (const auto& file : files) write_file(path_ / file.first, [&](std::ostream& out) { out << file.second; });
}

}  // namespace dagcast
