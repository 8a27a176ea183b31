#include <cstdlib>

#include "core/io/files.hpp"
#include "core/io/scratch_folder.hpp"
#include "core/text.hpp"
#include "sim/hosting/child.hpp"
#include "study/paper/paper_json.hpp"

namespace dagcast {

Files figure_files(const Paper& paper) {
  const ScratchFolder scratch;
  const std::string charts = scratch.path() + "/charts.json";
  write_scratch_file(charts, dump(json_of(paper)));
  const char* python = std::getenv("DAGCAST_PYTHON");
  try {
    // With -P, the files beside the script hide no module.
    Child::output_of({python == nullptr ? "python3" : python, "-P", Child::path_of_helper("dagcast_figures.py"), charts,
                      scratch.path()});
  } catch (const InputError& error) {
    reject("cannot draw the figures: {}. They take a Python with matplotlib, which DAGCAST_PYTHON may name",
           split(trim(error.what()), '\n').back());
  }
  Files files;
  for (const Chart& chart : paper.charts) {
    for (const char* extension : {".pdf", ".svg"})
      files[chart.name + extension] = read_file(scratch.path() + "/" + chart.name + extension);
  }
  return files;
}

}  // namespace dagcast
