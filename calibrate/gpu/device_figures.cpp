// What does not depend on the workload: peaks, memory bandwidth, the driver's costs, and the links.

#include "calibrate/gpu/meters.hpp"
#include "calibrate/portable/sample_log.hpp"

namespace dagcast::gpu {
namespace {

constexpr std::size_t kMebibyte = 1 << 20;
constexpr std::size_t kLargeBytes = 128 * kMebibyte;
constexpr int kRepeats = 15;

/// After one call that does not count.
template <class Measure>
std::vector<double> repeat(Measure measure) {
  measure();
  std::vector<double> values(kRepeats);
  for (double& value : values) value = measure();
  return values;
}

std::shared_ptr<void> allocate_pinned(std::size_t bytes) {
  void* memory = nullptr;
  check(cudaHostAlloc(&memory, bytes, cudaHostAllocPortable));
  return {memory, cudaFreeHost};
}

std::vector<double> rates(const std::string& line, double amount, const Libraries& libraries) {
  std::vector<double> values = WarmKernel(parse_listed_kernel(line).spec, libraries).time_calls(0.3);
  for (double& value : values) value = amount / value;
  return values;
}

std::string measure_driver_costs() {
  const std::shared_ptr<void> host = allocate_pinned(kLargeBytes);
  std::shared_ptr<void> buffer = allocate(kLargeBytes);
  const auto to_issue = [](auto issue) {
    return repeat([&] {
      check(cudaDeviceSynchronize());
      return host_time_s(issue);
    });
  };
  std::string lines = sample_line("gpu launch_s", to_issue([] { spin(0); }));
  lines += sample_line("gpu issue_transfer_s", to_issue([&] {
                         check(cudaMemcpyAsync(buffer.get(), host.get(), kMebibyte, cudaMemcpyHostToDevice));
                       }));
  std::vector<double> frees_s;
  lines += sample_line("gpu allocate_s", repeat([&] {
                         frees_s.push_back(host_time_s([&] { buffer.reset(); }));
                         return host_time_s([&] { buffer = allocate(32 * kMebibyte); });
                       }));
  return lines + sample_line("gpu free_s", frees_s) +
         sample_line("gpu pin_mib_s", repeat([&] {
                       std::shared_ptr<void> pinned;
                       return host_time_s([&] { pinned = allocate_pinned(32 * kMebibyte); }) / 32;
                     }));
}

// With unified addresses, one call serves every direction.
std::string measure_link(const std::string& ends, void* target, const void* source) {
  const auto copy_s = [&](std::size_t bytes) {
    return host_time_s([&] {
      check(cudaMemcpyAsync(target, source, bytes, cudaMemcpyDefault));
      check(cudaDeviceSynchronize());
    });
  };
  return sample_line("gpu link_bytes_per_s " + ends, repeat([&] { return kLargeBytes / copy_s(kLargeBytes); })) +
         sample_line("gpu link_latency_s " + ends, repeat([&] { return copy_s(1); }));
}

}  // namespace

std::string measure_device(const Libraries& libraries) {
  std::string lines;
  for (const std::string precision : {"fp64", "fp32", "tf32", "fp16", "bf16"}) {
    try {
      lines += sample_line("gpu flops_per_s " + precision,
                           rates("gemm " + precision + " 4096x4096x4096", 2.0 * 4096 * 4096 * 4096, libraries));
    } catch (const Unsupported&) {
      continue;  // an older GPU lacks some precisions
    }
  }
  lines += sample_line("gpu bytes_per_s",
                       rates("axpy fp32 " + std::to_string(kLargeBytes / sizeof(float)), 3.0 * kLargeBytes, libraries));
  lines += sample_line("gpu kernel_latency_s",
                       WarmKernel(parse_listed_kernel("axpy fp32 1").spec, libraries).time_calls(0.3));
  return lines + measure_driver_costs();
}

std::string measure_links(int devices) {
  std::vector<std::shared_ptr<void>> buffers;
  for (int device = 0; device < devices; ++device) {
    check(cudaSetDevice(device));
    buffers.push_back(allocate(kLargeBytes));
  }
  const std::shared_ptr<void> host = allocate_pinned(kLargeBytes);
  std::string lines;
  for (int device = 0; device < devices; ++device) {
    check(cudaSetDevice(device));
    const std::string name = "gpu" + std::to_string(device);
    lines += measure_link("host " + name, buffers[device].get(), host.get());
    lines += measure_link(name + " host", host.get(), buffers[device].get());
    for (int peer = 0; peer < devices; ++peer) {
      int can_access = 0;
      if (peer != device) check(cudaDeviceCanAccessPeer(&can_access, device, peer));
      if (can_access == 0) continue;
      check(cudaDeviceEnablePeerAccess(peer, 0));
      lines += measure_link(name + " gpu" + std::to_string(peer), buffers[peer].get(), buffers[device].get());
      check(cudaDeviceDisablePeerAccess(peer));
    }
  }
  const auto on_each = [&](auto action) {
    for (int device = devices; device-- > 0;) {
      check(cudaSetDevice(device));
      check(action(device));
    }
  };
  return lines + sample_line("gpu all_links_bytes_per_s", repeat([&] {
                               return static_cast<double>(devices * kLargeBytes) / host_time_s([&] {
                                        on_each([&](int device) {
                                          return cudaMemcpyAsync(buffers[device].get(), host.get(), kLargeBytes,
                                                                 cudaMemcpyHostToDevice);
                                        });
                                        on_each([](int) { return cudaDeviceSynchronize(); });
                                      });
                             }));
}

}  // namespace dagcast::gpu
