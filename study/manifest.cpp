#include "study/manifest.hpp"

#include <ostream>

#include "sim/engines/versions.hpp"
#include "sim/json.hpp"

namespace dagcast {

DAGCAST_JSON_TO(Versions, dagcast, source_sha256, simgrid, starpu, compiler)

void write_manifest(std::ostream& out, const Study& study, const std::string& study_text, const Inputs& inputs,
                    const std::string& results_sha256) {
  Json files = Json::array();
  for (const auto& [path, file] : inputs.files()) files.push_back({{"path", path}, {"sha256", file.sha256}});
  out << dump_document({{"versions", versions()},
                        {"study", {{"name", study.title}, {"sha256", sha256_of(study_text)}, {"text", study_text}}},
                        {"input_files", files},
                        {"seeds", {{"first", study.first_seed}, {"last", study.first_seed + study.runs - 1}}},
                        {"noise", study.noise},
                        {"runs", study.run_count()},
                        {"results_sha256", results_sha256}})
      << '\n';
}

}  // namespace dagcast
