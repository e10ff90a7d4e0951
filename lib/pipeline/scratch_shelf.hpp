#pragma once

#include <cstddef>
#include <mutex>
#include <utility>
#include <vector>

#include "lib/frames/allocation.hpp"

namespace halotile {

/// Keeps scratch blocks between runs, since fresh pages cost more than most filters.
class ScratchShelf {
 public:
  struct Block {
    Allocation memory{nullptr, nullptr};
    std::size_t bytes = 0;
  };

  Block take(std::size_t bytes) {
    if (bytes == 0) return {};
    if (Block block = take_any(); block.bytes >= bytes) return block;
    return {allocate_host(bytes), bytes};
  }

  void put_back(Block block) {
    if (block.bytes == 0 || block.bytes > kLargestKept) return;
    const std::lock_guard lock(mutex_);
    blocks_.push_back(std::move(block));
  }

 private:
  static constexpr std::size_t kLargestKept = std::size_t{512} << 20;

  Block take_any() {
    const std::lock_guard lock(mutex_);
    if (blocks_.empty()) return {};
    Block block = std::move(blocks_.back());
    blocks_.pop_back();
    return block;
  }

  std::mutex mutex_;
  std::vector<Block> blocks_;
};

}  // namespace halotile
