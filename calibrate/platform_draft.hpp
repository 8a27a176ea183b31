#pragma once

#include <string>

#include "calibrate/calibration.hpp"

namespace dagcast {

/// The platform file that a calibration writes or adds to.
class PlatformDraft {
 public:
  /// Raises InputError if the file exists and is not a platform.
  explicit PlatformDraft(std::string path);

  /// Raises InputError if the file's group was calibrated on other hardware.
  void check_hardware(const std::string& group, const std::string& hardware) const;
  /// Whether the file lacks the CPU's bandwidth and the runtime's costs, or has worse ones than would be measured.
  bool needs_machine_figures(bool quick) const;

  CalibrationReport add_and_write(Samples samples, const CalibrationRequest& request);

 private:
  std::string source(const std::string& figures) const;
  void set_source(const std::string& figures, const std::string& text);
  DeviceGroup& group_for(const Samples& samples, const std::string& name);
  void record_sources(const Samples& samples, const std::string& group, const CalibrationRequest& request);
  void record_replaced(const Platform& before, std::vector<std::string>& warnings);

  std::string path_;
  std::string text_;  // as the file was found
  Platform platform_;
};

}  // namespace dagcast
