// A trace of the PyTorch profiler, whose engine is Kineto.

#include "importers/kineto/converters.hpp"
#include "importers/kineto/processes.hpp"

namespace dagcast {
namespace {

template <Imported (*Convert)(const std::vector<kineto::Profile>&), bool NeedsOperators>
Imported read(const std::string& path, const Options& /*options*/) {
  const std::vector<kineto::Profile> processes = kineto::split_by_process(kineto::read_profile(path, NeedsOperators));
  return with_place([&] { return std::string(path); }, [&] { return Convert(processes); });
}

bool recognises(const std::string& /*path*/, std::string_view head) {
  if (head.starts_with('[')) return has_text(head, "\"ph\"");
  return head.starts_with('{') && (has_text(head, "\"traceEvents\"") || has_text(head, "\"deviceProperties\""));
}

}  // namespace

ImporterInfo kineto_importer() {
  return {"kineto",   "a PyTorch profiler trace",       {},
          recognises, read<kineto::as_workload, false>, read<kineto::as_calibration, true>};
}

}  // namespace dagcast
