#include "kernels/cpu/computation.hpp"

#include <cblas.h>

#include <cstring>

#include "core/registry.hpp"
#include "core/units.hpp"
#include "kernels/cpu/onednn.hpp"
#include "kernels/fill.hpp"

#ifdef __SSE__
#include <xmmintrin.h>
#endif

extern "C" void omp_set_num_threads(int count);

namespace dagcast {
namespace {

KernelFunction find_function(const Operation& operation) {
  static const std::vector<CpuKernel> kKernels = [] {
    std::vector<CpuKernel> all;
    for (const auto& family : {linear_algebra_kernels(), dense_kernels(), convolution_kernels(), pooling_kernels(),
                               normalisation_kernels(), elementwise_kernels(), training_kernels()}) {
      all.insert(all.end(), family.begin(), family.end());
    }
    return all;
  }();
  const CpuKernel* kernel = find_named(kKernels, operation.kernel);
  if (kernel == nullptr || operation.shape.empty()) return nullptr;
  return operation.precision == Precision::fp32 ? kernel->fp32
                                                : (operation.precision == Precision::fp64 ? kernel->fp64 : nullptr);
}

const OperandSpec* find_spec(const std::vector<OperandSpec>& specs, Role role) {
  const auto spec = std::ranges::find(specs, role, &OperandSpec::role);
  return spec == specs.end() ? nullptr : &*spec;
}

Bytes bytes_per_element(const OperandSpec* spec, Precision precision) {
  return spec != nullptr && spec->fill.kind == Fill::Kind::indices ? sizeof(std::int32_t) : element_bytes(precision);
}

/// Copies `rows` runs of `bytes`, between two layouts.
void copy_rows(void* target, Bytes target_step, const void* source, Bytes source_step, std::size_t rows, Bytes bytes) {
  const auto copy_each = [&](auto length) {
    for (std::size_t row = 0; row < rows; ++row) {
      std::memcpy(static_cast<char*>(target) + row * target_step, static_cast<const char*>(source) + row * source_step,
                  length);
    }
  };
  // A slice is often one channel, and a call for each value would take longer than the kernel.
  if (bytes == sizeof(float)) return copy_each(std::integral_constant<Bytes, sizeof(float)>());
  if (bytes == sizeof(double)) return copy_each(std::integral_constant<Bytes, sizeof(double)>());
  copy_each(bytes);
}

std::size_t rows_of(const Datum& datum, Precision precision) {
  return datum.channels == 0 ? 1 : datum.size_bytes / (datum.channels * element_bytes(precision));
}

}  // namespace

Computation::Computation(const TaskGraph& graph)
    : graph_(graph), homes_(graph.data_count()), fills_(graph.data_count()) {
  for (const Operation& operation : graph.operations()) {
    Plan& plan = plans_.emplace_back(Plan{operation.times.empty() ? find_function(operation) : nullptr});
    if (plan.function == nullptr) continue;
    plan.operands = with_place([&] { return operation.kernel + " " + format_shape(operation.shape); },
                               [&] { return signature_of(operation.kernel, operation.shape); });
  }
  for (TaskId task = 0; task < graph.task_count(); ++task) {
    with_place([&] { return "task " + quote(graph.task_name(task)); }, [&] { check(task); });
  }
  double home_bytes = 0;
  for (DataId data = 0; data < graph.data_count(); ++data)
    home_bytes += graph.datum(data).temporary ? 0 : graph.datum(data).size_bytes;
  if (const Bytes available = available_memory_bytes(); home_bytes > static_cast<double>(available)) {
    reject("the workload's data take {}, but this machine has {} free", format_bytes(static_cast<Bytes>(home_bytes)),
           format_bytes(available));
  }
  for (DataId data = 0; data < graph.data_count(); ++data) {
    if (!graph.datum(data).temporary) homes_[data] = memory_.take(graph.datum(data).size_bytes);
  }
}

template <class Visit>
void Computation::for_each_operand(TaskId task, Visit visit) const {
  const std::span<const Access> accesses = graph_.accesses(task);
  std::size_t inputs = 0;
  for (std::size_t next = 0; next < accesses.size();) {
    const Access access = accesses[next];
    Pieces pieces{access.role, next, 0, 0};
    if (access.role == Role::unnamed)
      pieces.role = access.mode == AccessMode::read ? nth(Role::input, inputs++) : Role::output;
    do {
      pieces.bytes += graph_.datum(accesses[next++].data).size_bytes;
      ++pieces.count;
    } while (next < accesses.size() && access.role != Role::unnamed && accesses[next].role == access.role);
    visit(pieces);
  }
}

// It also notes what each datum must hold. A tile that is ever factorised is on the diagonal, whatever came first.
void Computation::check(TaskId task) {
  const Operation& operation = graph_.operations()[graph_.task(task).operation];
  const Plan& plan = plans_[graph_.task(task).operation];
  if (!operation.times.empty() || operation.is_communication()) return;
  if (plan.function == nullptr) {
    reject(
        "there is no real CPU kernel {} in {}; the built-in ones, but for synthetic, run in fp32 and fp64 and need a "
        "shape",
        quote(operation.kernel), precision_name(operation.precision));
  }
  const bool is_concatenation = operation.kernel.starts_with("concat");
  const bool updates = std::ranges::count(graph_.accesses(task), AccessMode::update, &Access::mode) > 0;
  std::vector<Bytes> elements(plan.operands.size());
  for_each_operand(task, [&](const Pieces& pieces) {
    const bool is_later_part = is_concatenation && pieces.role > Role::input_gradient;
    const OperandSpec* spec = find_spec(plan.operands, !is_later_part ? pieces.role : plan.operands.back().role);
    const Access first = graph_.accesses(task)[pieces.first];
    if (spec == nullptr || (!is_later_part && elements[spec - plan.operands.data()] > 0)) {
      reject("kernel {} has no operand for {}", operation.kernel, quote(graph_.data_name(first.data)));
    }
    elements[spec - plan.operands.data()] += pieces.bytes / bytes_per_element(spec, operation.precision);
    for (const Access access : graph_.accesses(task).subspan(pieces.first, pieces.count)) {
      if (!fills_[access.data] || spec->fill.kind == Fill::Kind::diagonal_tile)
        fills_[access.data] = {spec->fill, operation.precision};
    }
  });
  for (std::size_t i = 0; i < elements.size(); ++i) {
    const OperandSpec& spec = plan.operands[i];
    if (elements[i] == spec.elements ||
        (!is_concatenation &&
         (elements[i] > spec.elements || (elements[i] == 0 && (spec.is_optional || (spec.may_be_output && updates))))))
      continue;
    reject("kernel {} {} needs an operand of {} values, but the task gives it {}", operation.kernel,
           format_shape(operation.shape), spec.elements, elements[i]);
  }
}

void Computation::fill(std::uint64_t seed) {
  double matrix_elements = 0;
  for (DataId data = 0; data < graph_.data_count(); ++data)
    matrix_elements += static_cast<double>(graph_.datum(data).size_bytes) / sizeof(float);
  // More than the length of a row of the whole matrix, even if only its lower half is stored.
  const double dominance = 2 * std::sqrt(matrix_elements);
  for (DataId data = 0; data < graph_.data_count(); ++data) {
    if (homes_[data] == nullptr || !fills_[data]) continue;
    const auto [fill, precision] = *fills_[data];
    const RandomStream random = RandomStream(seed).branch(data);
    if (fill.kind == Fill::Kind::indices) {
      fill_indices(values<std::int32_t>(data), fill, random);
    } else if (precision == Precision::fp64) {
      fill_values(values<double>(data), fill, dominance, random);
    } else {
      fill_values(values<float>(data), fill, dominance, random);
    }
  }
}

// The pieces are slices of the channels, so their rows alternate in the whole.
void Computation::interleave(TaskId task, const Pieces& pieces, std::span<const Buffer> buffers, void* whole,
                             bool is_gathering) const {
  const Datum& first = graph_.datum(graph_.accesses(task)[pieces.first].data);
  const std::size_t rows = rows_of(first, graph_.operations()[graph_.task(task).operation].precision);
  const Bytes width = first.size_bytes / rows;
  for (std::size_t i = 0; i < pieces.count; ++i) {
    void* piece = buffers[pieces.first + i].values;
    void* place = static_cast<char*>(whole) + i * width;
    if (is_gathering) {
      copy_rows(place, width * pieces.count, piece, width, rows, width);
    } else {
      copy_rows(piece, width, place, width * pieces.count, rows, width);
    }
  }
}

Operand Computation::bind(TaskId task, const Pieces& pieces, std::span<const Buffer> buffers,
                          Workspace& workspace) const {
  const Task& facts = graph_.task(task);
  const Precision precision = graph_.operations()[facts.operation].precision;
  const OperandSpec* spec = find_spec(plans_[facts.operation].operands, pieces.role);
  const Access access = graph_.accesses(task)[pieces.first];
  const Bytes element = bytes_per_element(spec, precision);
  Operand operand{pieces.role, buffers[pieces.first].values, pieces.bytes / element,
                  rows_of(graph_.datum(access.data), precision),
                  access.mode != AccessMode::write && buffers[pieces.first].has_value};
  if (pieces.count > 1) {
    operand.values = workspace.scratch<std::byte>(pieces.bytes).data();
    if (operand.has_value) interleave(task, pieces, buffers, operand.values, true);
  }
  // A task of a split layer has its slice's number last in its name.
  const std::uint32_t slice = facts.label.indices[2];
  if (spec == nullptr || spec->channels == 0 || operand.elements == spec->elements ||
      slice >= operand.elements / spec->elements)
    return operand;
  const Bytes width = spec->channels * element;
  void* own = workspace.scratch<std::byte>(spec->elements * element).data();
  copy_rows(own, width, static_cast<char*>(operand.values) + slice * width, width * (operand.elements / spec->elements),
            spec->elements / spec->channels, width);
  return {pieces.role, own, spec->elements, operand.rows, true};
}

void Computation::run(TaskId task, std::span<const Buffer> buffers, Workspace& workspace) const {
  const Task& facts = graph_.task(task);
  workspace.recycle();
  const std::span<Operand> operands = workspace.scratch<Operand>(buffers.size());
  std::size_t count = 0;
  for_each_operand(task, [&](const Pieces& pieces) { operands[count++] = bind(task, pieces, buffers, workspace); });
  const Call call{graph_.operations()[facts.operation].shape,
                  operands.first(count),
                  workspace,
                  learning_rate,
                  facts.label.indices[0],
                  facts.label.indices[1]};
  plans_[facts.operation].function(call);
  for_each_operand(task, [&](const Pieces& pieces) {
    if (pieces.count == 1 || graph_.accesses(task)[pieces.first].mode == AccessMode::read) return;
    interleave(task, pieces, buffers, call.find(pieces.role)->values, false);
  });
}

void Computation::merge(DataId data, Buffer target, void* source, Workspace& workspace) const {
  const Datum& datum = graph_.datum(data);
  const Operation& operation = graph_.operations()[datum.merge];
  const Shape shape{datum.size_bytes / element_bytes(operation.precision)};
  const std::array operands{Operand{Role::input, source, shape[0], 1, true},
                            Operand{Role::output, target.values, shape[0], 1, target.has_value}};
  plans_[datum.merge].function({shape, operands, workspace});
}

void prepare_thread_for_kernels() {
  [[maybe_unused]] static const bool kOnce = (openblas_set_num_threads(1), true);
  omp_set_num_threads(1);
#ifdef __SSE__
  constexpr unsigned kFlushAndReadDenormalsAsZero = 0x8040;
  _mm_setcsr(_mm_getcsr() | kFlushAndReadDenormalsAsZero);
#endif
}

bool has_cpu_kernel(const Operation& operation) {
  return operation.times.empty() && find_function(operation) != nullptr;
}

std::string cpu_library_versions() {
  const std::vector<std::string> words = split(openblas_get_config(), ' ');
  return fmt::format("{} {} for {}, {}", words.at(0), words.at(1), openblas_get_corename(), onednn::version());
}

}  // namespace dagcast
