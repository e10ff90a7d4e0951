#pragma once

#include <cstddef>
#include <memory>

namespace halotile {

/// Memory of any kind, with the call that frees it.
using Allocation = std::unique_ptr<void, void (*)(void*)>;

/// Aligned to 64 bytes. Throws OutOfMemory.
Allocation allocate_host(std::size_t bytes);

}  // namespace halotile
