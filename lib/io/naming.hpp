#pragma once

#include <fmt/core.h>

#include <filesystem>
#include <string_view>

#include "halotile/error.hpp"
#include "lib/frames/shortage.hpp"

namespace halotile::io {

/// Runs `work`, and begins its errors with "cannot VERB PATH: ".
template <class Work>
auto naming_file(std::string_view verb, const std::filesystem::path& path, const Work& work) {
  const auto named = [&](const std::exception& error) {
    return fmt::format("cannot {} {}: {}", verb, path.string(), error.what());
  };
  try {
    return with_typed_shortages(work);
  } catch (const OutOfMemory& error) {
    throw OutOfMemory(named(error));
  } catch (const LimitExceeded& error) {
    throw LimitExceeded(named(error));
  } catch (const InvalidArgument& error) {
    throw InvalidArgument(named(error));
  } catch (const FileError& error) {
    throw FileError(named(error));
  } catch (const std::filesystem::filesystem_error& error) {
    throw FileError(named(error));
  }
}

}  // namespace halotile::io
