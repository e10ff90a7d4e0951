#include "tests/support/devices.hpp"

namespace halotile::test {

void skip_unless_present(Device device) {
  if (device.kind == Device::Kind::cuda && devices().gpus.empty()) GTEST_SKIP() << devices().why_no_gpu;
}

std::string device_name(const testing::TestParamInfo<Device>& info) { return to_string(info.param); }

}  // namespace halotile::test
