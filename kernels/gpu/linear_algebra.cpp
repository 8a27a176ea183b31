// Linear algebra, on cuBLAS and cuSOLVER. Matrices are in column order.

#include "kernels/gpu/call.hpp"

namespace dagcast::gpu {
namespace {

using Ref = Operands::Ref;

constexpr cublasOperation_t kPlain = CUBLAS_OP_N;
constexpr cublasOperation_t kTransposed = CUBLAS_OP_T;

// Subtracts the product of two matrices from a third.
template <cublasOperation_t SecondForm>
Call product(const CallSpec& spec, const Libraries& libraries, Operands& operands) {
  constexpr std::array kTypes{CUDA_R_64F, CUDA_R_32F, CUDA_R_16F, CUDA_R_16BF};
  const cudaDataType type = kTypes.at(static_cast<std::size_t>(spec.element));
  cublasComputeType_t compute = spec.allows_tf32 ? CUBLAS_COMPUTE_32F_FAST_TF32 : CUBLAS_COMPUTE_32F;
  if (spec.element == Element::fp64) compute = CUBLAS_COMPUTE_64F;
  // Small enough that sums over millions of calls stay finite in 16 bits.
  const Ref a = operands.values(spec.product(0, 2), 0.01);
  const Ref b = operands.values(spec.product(2, 1));
  const Ref c = operands.values(spec.product(0, 1));
  return {[=, m = spec.shape[0], n = spec.shape[1], k = spec.shape[2], blas = libraries.blas.get(),
           alpha = Factor(spec.element, -1), beta = Factor(spec.element, 1)] {
    check(cublasGemmEx(blas, kPlain, SecondForm, m, n, k, alpha.get(), a.get(), type, m, b.get(), type,
                       SecondForm == kPlain ? k : n, beta.get(), c.get(), type, m, compute, CUBLAS_GEMM_DEFAULT));
  }};
}

// The libraries factorise in double and single precision only.
template <class Prepare>
Call with_real_type(const CallSpec& spec, Prepare prepare) {
  if (spec.element == Element::fp64) return prepare(double());
  if (spec.element != Element::fp32 || spec.allows_tf32) throw Unsupported("it runs in fp32 and fp64 only");
  return prepare(float());
}

template <class Real, class Single, class Double>
auto choose(Single single, Double twice) {
  if constexpr (std::is_same_v<Real, float>) {
    return single;
  } else {
    return twice;
  }
}

Call syrk(const CallSpec& spec, const Libraries& libraries, Operands& operands) {
  return with_real_type(spec, [&]<class Real>(Real) {
    return Call{[blas = libraries.blas.get(), n = spec.shape[0], k = spec.shape[1],
                 a = operands.values(spec.product(0, 1)), c = operands.values(spec.product(0, 0))] {
      const Real alpha = -1;
      const Real beta = 1;
      check(choose<Real>(cublasSsyrk, cublasDsyrk)(blas, CUBLAS_FILL_MODE_LOWER, kPlain, n, k, &alpha,
                                                   static_cast<Real*>(a.get()), n, &beta, static_cast<Real*>(c.get()),
                                                   n));
    }};
  });
}

template <cublasSideMode_t Side, cublasFillMode_t Triangle, cublasOperation_t Form>
Call solve(const CallSpec& spec, const Libraries& libraries, Operands& operands) {
  const int side = spec.shape[1];
  const int rows = spec.shape[Side == CUBLAS_SIDE_LEFT ? 1 : 0];
  const int columns = spec.shape[Side == CUBLAS_SIDE_LEFT ? 0 : 1];
  const Ref b = operands.values(spec.product(0, 1));
  // LU's lower triangle has a unit diagonal, so the rest of it must be small.
  const Ref a =
      Side == CUBLAS_SIDE_LEFT ? operands.values(spec.product(1, 1), 1.0 / side) : operands.diagonal_tile(side);
  return with_real_type(spec, [&]<class Real>(Real) {
    return Call{[=, blas = libraries.blas.get()] {
                  const Real alpha = 1;
                  check(choose<Real>(cublasStrsm, cublasDtrsm)(
                      blas, Side, Triangle, Form, Side == CUBLAS_SIDE_LEFT ? CUBLAS_DIAG_UNIT : CUBLAS_DIAG_NON_UNIT,
                      rows, columns, &alpha, static_cast<Real*>(a.get()), side, static_cast<Real*>(b.get()), rows));
                },
                b};
  });
}

template <bool IsCholesky>
Call factorise(const CallSpec& spec, const Libraries& libraries, Operands& operands) {
  const int n = spec.shape[0];
  cusolverDnHandle_t solver = libraries.solver.get();
  return with_real_type(spec, [&]<class Real>(Real) {
    int length = 0;
    check(IsCholesky ? choose<Real>(cusolverDnSpotrf_bufferSize, cusolverDnDpotrf_bufferSize)(
                           solver, CUBLAS_FILL_MODE_LOWER, n, nullptr, n, &length)
                     : choose<Real>(cusolverDnSgetrf_bufferSize, cusolverDnDgetrf_bufferSize)(solver, n, n, nullptr, n,
                                                                                              &length));
    const Ref tile = operands.diagonal_tile(n);
    return Call{[=, scratch = operands.workspace(length * sizeof(Real)), outcome = operands.workspace(sizeof(int))] {
                  auto* values = static_cast<Real*>(tile.get());
                  auto* work = static_cast<Real*>(scratch.get());
                  auto* failure = static_cast<int*>(outcome.get());
                  // Without an array for them, getrf takes no pivots.
                  check(IsCholesky ? choose<Real>(cusolverDnSpotrf, cusolverDnDpotrf)(solver, CUBLAS_FILL_MODE_LOWER, n,
                                                                                      values, n, work, length, failure)
                                   : choose<Real>(cusolverDnSgetrf, cusolverDnDgetrf)(solver, n, n, values, n, work,
                                                                                      nullptr, failure));
                },
                tile};
  });
}

// It shows the memory's bandwidth.
Call axpy(const CallSpec& spec, const Libraries& libraries, Operands& operands) {
  const Ref x = operands.values(spec.shape[0], 0.01);
  const Ref y = operands.values(spec.shape[0]);
  return with_real_type(spec, [&]<class Real>(Real) {
    return Call{[=, count = spec.shape[0], blas = libraries.blas.get()] {
      const Real alpha = 1;
      check(choose<Real>(cublasSaxpy, cublasDaxpy)(blas, count, &alpha, static_cast<Real*>(x.get()), 1,
                                                   static_cast<Real*>(y.get()), 1));
    }};
  });
}

}  // namespace

KernelTable all_kernels() {
  return {{"gemm", {3, product<kTransposed>}},
          {"gemm_nn", {3, product<kPlain>}},
          {"syrk", {2, syrk}},
          {"trsm", {2, solve<CUBLAS_SIDE_RIGHT, CUBLAS_FILL_MODE_LOWER, kTransposed>}},
          {"trsm_ll", {2, solve<CUBLAS_SIDE_LEFT, CUBLAS_FILL_MODE_LOWER, kPlain>}},
          {"trsm_ru", {2, solve<CUBLAS_SIDE_RIGHT, CUBLAS_FILL_MODE_UPPER, kPlain>}},
          {"potrf", {1, factorise<true>}},
          {"getrf", {1, factorise<false>}},
          {"axpy", {1, axpy}}};
}

}  // namespace dagcast::gpu
