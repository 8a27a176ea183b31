#pragma once

#include <cublas_v2.h>
#include <cuda_runtime_api.h>
#include <cusolverDn.h>

#include <memory>
#include <stdexcept>
#include <string>
#include <vector>

#include "kernels/gpu/support.hpp"

// The files of this folder use the CUDA libraries and nothing else of dagcast. All work goes to the default stream.

namespace dagcast::gpu {

/// This call cannot run on this GPU, but others may.
class Unsupported : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

void check(cudaError_t status);
void check(cublasStatus_t status);
void check(cusolverStatus_t status);

/// A library's handle or descriptor, which lives as long as its last copy.
template <class Object, class Status, class DestroyStatus>
std::shared_ptr<Object> create(Status (*make)(Object**), DestroyStatus (*destroy)(Object*)) {
  Object* object = nullptr;
  check(make(&object));
  return {object, destroy};
}

std::shared_ptr<void> allocate(std::size_t bytes);

struct Libraries {
  std::shared_ptr<cublasContext> blas = create(cublasCreate, cublasDestroy);
  std::shared_ptr<cusolverDnContext> solver = create(cusolverDnCreate, cusolverDnDestroy);

  std::string versions() const;
};

/// A kernel's buffers, in several copies that take turns, so that no call finds its data in the cache.
class Operands {
 public:
  /// Converts to the address of the current copy, once they are allocated.
  struct Ref {
    const Operands* owner;
    std::size_t index;

    void* get() const { return owner->address(index); }
  };

  explicit Operands(Element element) : element_(element) {}

  /// Random, within `limit` of 0.
  Ref values(std::int64_t count, double limit = 1) { return add({Kind::values, count, limit, element_}); }
  /// Square, and so dominant that it factorises without pivoting.
  Ref diagonal_tile(std::int64_t side) {
    return add({Kind::diagonal_tile, side * side, static_cast<double>(side), element_});
  }
  /// One copy for all.
  Ref workspace(std::size_t bytes) {
    return add({Kind::workspace, static_cast<std::int64_t>(bytes / 4 + 1), 0, Element::fp32});
  }

  void allocate_copies(std::size_t cache_bytes);
  void rotate() { current_ = (current_ + 1) % copies_; }
  /// Gives the current copy fresh values.
  void refill(Ref operand) const { fill(operand.index, current_); }

 private:
  enum class Kind { values, diagonal_tile, workspace };
  struct Buffer {
    Kind kind;
    std::int64_t count;
    double limit;
    Element element;
    std::shared_ptr<void> memory = {};

    std::size_t stride_bytes() const;
  };

  Ref add(const Buffer& buffer);
  void* address(std::size_t index) const { return address(index, current_); }
  void* address(std::size_t index, std::size_t copy) const;
  void fill(std::size_t index, std::size_t copy) const;

  Element element_;
  std::vector<Buffer> buffers_;
  std::size_t copies_ = 1;
  std::size_t current_ = 0;
};

}  // namespace dagcast::gpu
