#pragma once

#include <filesystem>
#include <optional>

#include "core/io/outputs.hpp"
#include "study/paper/paper.hpp"

namespace dagcast {

/// A command's files in a folder. CSV has no room for a seal, so the folder keeps a list of the checksums of what the
/// command wrote there.
class StudyFolder {
 public:
  /// What a command writes.
  struct Layout {
    const char* flag;
    const char* list_name;
    const char* paper_folder;
    std::vector<std::string> names;  // but for those of the paper
  };
  static const Layout& of_study();
  static const Layout& of_search();
  static const Layout& of_comparison();

  StudyFolder(std::filesystem::path path, const Layout& layout) : path_(std::move(path)), layout_(layout) {}

  void claim(Outputs& outputs) const;
  /// Keeps a second command out.
  void lock(std::optional<FileLock>& lock) const;
  /// Claims the files and writes them, with the paper's. Figures are also drawn if earlier ones are there, and what is
  /// left of an earlier paper goes, since it would show other results.
  void write(Files files, const Paper& paper, bool wants_figures, Outputs outputs) const;

 private:
  bool is_ours(const std::string& file) const;
  std::vector<std::string> earlier_paper() const;
  void replace(const Files& files) const;

  std::filesystem::path path_;
  const Layout& layout_;
};

void make_folder(const std::filesystem::path& folder);

/// A study's paths start from its own folder. Working there keeps them as typed, in every row and message.
class WorkingFolder {
 public:
  explicit WorkingFolder(const std::filesystem::path& folder) { std::filesystem::current_path(folder); }
  WorkingFolder(const WorkingFolder&) = delete;
  WorkingFolder& operator=(const WorkingFolder&) = delete;
  ~WorkingFolder() {
    std::error_code ignored;
    std::filesystem::current_path(former_, ignored);
  }

 private:
  std::filesystem::path former_ = std::filesystem::current_path();
};

}  // namespace dagcast
