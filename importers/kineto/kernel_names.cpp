#include "importers/kineto/kernel_names.hpp"

#include <algorithm>

#include "core/text.hpp"
#include "importers/importer.hpp"

namespace dagcast::kineto {
namespace {

bool has_any(std::string_view text, std::initializer_list<std::string_view> parts) {
  return std::ranges::any_of(parts, [&](std::string_view part) { return has_text(text, part); });
}

}  // namespace

// Only the function and its namespaces count: the types of a kernel's arguments may be anything.
bool is_communication_kernel(const std::string& name) {
  constexpr std::string_view kAnonymous = "(anonymous namespace)";
  std::string function = lower_case(name);
  for (std::size_t at = 0; (at = function.find(kAnonymous)) != std::string::npos;)
    function.erase(at, kAnonymous.size());
  function.resize(std::min(function.size(), function.find_first_of("(<")));
  // torch.compile names a kernel of its own after every operator that feeds it, collectives too.
  if (function.starts_with("triton_")) return false;
  std::erase(function, '_');
  return has_any(function, {"nccl", "rccl", "msccl", "nvshmem", "rocshmem", "deepep", "pplx", "userbuffers",
                            "symmetricmemory", "symmmem", "multimem", "crossdevicereduce", "allreduce", "allgather",
                            "reducescatter", "alltoall", "sendrecv"}) ||
         function.ends_with("::barrierkernel");
}

std::optional<Precision> tensor_core_precision(const std::string& name) {
  const std::string text = lower_case(name);
  if (has_any(text, {"bf16", "nvjet_t"})) return Precision::bf16;
  if (has_any(text, {"fp16", "f16", "h884", "h1688", "h16816", "hgemm", "nvjet_h"})) return Precision::fp16;
  if (has_any(text, {"tf32", "s1688gemm", "s1688fprop", "s1688dgrad", "s1688wgrad"})) return Precision::tf32;
  return std::nullopt;
}

}  // namespace dagcast::kineto
