// Suites that run on both devices.
//
//   using Blur = test::OnDevice;
//   TEST_P(Blur, KeepsFlatAreas) { ... pipeline(image, {.device = device()}) ... }
//   HALOTILE_ON_BOTH_DEVICES(Blur);
#pragma once

#include <gtest/gtest.h>

#include <ostream>
#include <string>

#include "halotile/device.hpp"

namespace halotile {

/// How GoogleTest shows a device.
inline void PrintTo(Device device, std::ostream* out) { *out << to_string(device); }

}  // namespace halotile

namespace halotile::test {

/// Call from SetUp: marks the test as skipped, with the reason, if `device` is a GPU that is not there.
void skip_unless_present(Device device);

/// Skipped without a GPU. The suite's name must contain `Gpu`.
class OnGpu : public testing::Test {
 protected:
  void SetUp() override { skip_unless_present(Device::cuda()); }
};

class OnDevice : public testing::TestWithParam<Device> {
 protected:
  void SetUp() override { skip_unless_present(device()); }
  static Device device() { return GetParam(); }
};

std::string device_name(const testing::TestParamInfo<Device>& info);

}  // namespace halotile::test

#define HALOTILE_ON_BOTH_DEVICES(Suite)                                                                 \
  INSTANTIATE_TEST_SUITE_P(, Suite, testing::Values(halotile::Device::cpu(), halotile::Device::cuda()), \
                           halotile::test::device_name)
