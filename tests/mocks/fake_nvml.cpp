// The calls of NVML that the sensors make. The GPU at "v100" has an energy counter, "h100" has none, and "mute" has no
// sensor.

#include <cstring>
#include <initializer_list>
#include <string_view>

namespace {

constexpr int kNotSupported = 3;
constexpr int kNotFound = 6;
constexpr int kMemoryClock = 2;

bool is(const void* device, std::string_view name) { return static_cast<const char*>(device) == name; }

}  // namespace

// NOLINTBEGIN(readability-identifier-naming)
extern "C" {

int nvmlInit_v2() { return 0; }
int nvmlShutdown() { return 0; }

int nvmlDeviceGetHandleByPciBusId_v2(const char* address, const void** device) {
  for (const char* known : {"v100", "h100", "mute"}) {
    *device = known;
    if (is(address, known)) return 0;
  }
  return kNotFound;
}

int nvmlDeviceGetHandleByUUID(const char* uuid, const void** device) {
  return nvmlDeviceGetHandleByPciBusId_v2(uuid, device);
}

int nvmlDeviceGetClockInfo(const void* /*device*/, int clock, unsigned* megahertz) {
  *megahertz = clock == kMemoryClock ? 877 : 1530;
  return 0;
}

int nvmlDeviceGetTemperature(const void* /*device*/, int /*sensor*/, unsigned* /*celsius*/) { return kNotSupported; }

int nvmlDeviceGetPowerUsage(const void* device, unsigned* milliwatts) {
  *milliwatts = 231'500;
  return is(device, "mute") ? kNotSupported : 0;
}

int nvmlDeviceGetTotalEnergyConsumption(const void* device, unsigned long long* millijoules) {
  *millijoules = 5'000'000'000;
  return is(device, "v100") ? 0 : kNotSupported;
}

int nvmlDeviceGetCudaComputeCapability(const void* device, int* major, int* minor) {
  *major = is(device, "v100") ? 7 : 9;
  *minor = 0;
  return 0;
}

int nvmlSystemGetDriverVersion(char* version, unsigned length) {
  std::strncpy(version, "550.54", length);
  return 0;
}

int nvmlDeviceGetEnforcedPowerLimit(const void* /*device*/, unsigned* milliwatts) {
  *milliwatts = 300'000;
  return 0;
}
}
// NOLINTEND(readability-identifier-naming)
