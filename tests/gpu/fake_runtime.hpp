// A stand-in for the CUDA runtime calls behind unified frames. It records them and touches no GPU.
#pragma once

#include <cstddef>
#include <map>
#include <string>
#include <vector>

namespace halotile::test {

struct FakeRuntime {
  static constexpr int kDevice = 3;

  bool concurrent_managed_access = true;
  std::size_t free_bytes = 1 << 20;
  bool allocations_fail = false;

  /// The calls that allocate, move or free memory, in order. Blocks are named A, B and so on.
  std::vector<std::string> calls;

  struct Block {
    char name;
    bool managed;
    std::vector<std::byte> bytes;
  };
  std::map<const void*, Block> blocks;
};

FakeRuntime& fake_runtime();

}  // namespace halotile::test
