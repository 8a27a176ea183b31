#include "kernels/gpu/device.hpp"

#include <algorithm>

namespace dagcast::gpu {
namespace {

constexpr std::size_t kAlignment = 256;
constexpr std::size_t kMostCopies = 64;

[[noreturn]] void fail(bool is_unsupported, const std::string& message) {
  if (is_unsupported) throw Unsupported(message);
  throw std::runtime_error(message);
}

}  // namespace

void check(cudaError_t status) {
  if (status == cudaSuccess) return;
  cudaGetLastError();  // clears it for the next kernel
  fail(status == cudaErrorMemoryAllocation, std::string("CUDA: ") + cudaGetErrorString(status));
}

void check(cublasStatus_t status) {
  if (status == CUBLAS_STATUS_SUCCESS) return;
  fail(status == CUBLAS_STATUS_NOT_SUPPORTED || status == CUBLAS_STATUS_ARCH_MISMATCH,
       std::string("cuBLAS: ") + cublasGetStatusString(status));
}

void check(cusolverStatus_t status) {
  if (status != CUSOLVER_STATUS_SUCCESS)
    fail(status == CUSOLVER_STATUS_NOT_SUPPORTED, "cuSOLVER: status " + std::to_string(status));
}

std::shared_ptr<void> allocate(std::size_t bytes) {
  void* memory = nullptr;
  check(cudaMalloc(&memory, bytes));
  return {memory, cudaFree};
}

std::string Libraries::versions() const {
  int runtime = 0;
  int blas_version = 0;
  int solver_version = 0;
  check(cudaRuntimeGetVersion(&runtime));
  check(cublasGetVersion(blas.get(), &blas_version));
  check(cusolverGetVersion(&solver_version));
  return "CUDA " + std::to_string(runtime) + ", cuBLAS " + std::to_string(blas_version) + ", cuSOLVER " +
         std::to_string(solver_version);
}

std::size_t Operands::Buffer::stride_bytes() const {
  return (count * element_bytes(element) / kAlignment + 1) * kAlignment;
}

Operands::Ref Operands::add(const Buffer& buffer) {
  buffers_.push_back(buffer);
  return {this, buffers_.size() - 1};
}

void* Operands::address(std::size_t index, std::size_t copy) const {
  const Buffer& buffer = buffers_[index];
  return static_cast<char*>(buffer.memory.get()) + (buffer.kind == Kind::workspace ? 0 : copy * buffer.stride_bytes());
}

void Operands::allocate_copies(std::size_t cache_bytes) {
  std::size_t bytes = 1;
  for (const Buffer& buffer : buffers_) bytes += buffer.kind == Kind::workspace ? 0 : buffer.stride_bytes();
  copies_ = std::min(2 * cache_bytes / bytes + 1, kMostCopies);
  for (std::size_t index = 0; index < buffers_.size(); ++index) {
    const std::size_t copies = buffers_[index].kind == Kind::workspace ? 1 : copies_;
    buffers_[index].memory = allocate(copies * buffers_[index].stride_bytes());
    for (std::size_t copy = 0; copy < copies; ++copy) fill(index, copy);
  }
}

void Operands::fill(std::size_t index, std::size_t copy) const {
  const Buffer& buffer = buffers_[index];
  const std::uint64_t seed = index * kMostCopies + copy;
  if (buffer.kind == Kind::diagonal_tile) {
    fill_values(buffer.element, address(index, copy), buffer.count, 1, static_cast<std::int64_t>(buffer.limit), seed);
  } else {
    fill_values(buffer.element, address(index, copy), buffer.count, buffer.limit, 0, seed);
  }
  check(cudaGetLastError());
}

}  // namespace dagcast::gpu
