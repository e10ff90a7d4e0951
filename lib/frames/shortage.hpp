#pragma once

#include <new>
#include <stdexcept>
#include <string_view>

#include "halotile/error.hpp"

namespace halotile {

/// Runs `work`, and throws OutOfMemory where the standard library or oneTBB runs short.
template <class Work>
decltype(auto) with_typed_shortages(const Work& work) {
  try {
    return work();
  } catch (const std::bad_alloc&) {
    throw OutOfMemory("out of memory");
  } catch (const std::runtime_error& error) {
    if (!std::string_view(error.what()).starts_with("pthread_create")) throw;  // oneTBB has no type for it.
    throw OutOfMemory("out of memory or processes for more threads. Try one thread.");
  }
}

}  // namespace halotile
