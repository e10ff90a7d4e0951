// What runs over many files share.
#pragma once

#include <cstddef>
#include <filesystem>
#include <functional>

namespace halotile::cli {

/// Calls `work` on `count` threads at once, the caller's among them, or on as many as can be started.
void on_threads(int count, const std::function<void()>& work);

/// Calls `work(index, share)` for each index below `count`, starting them in order, on up to `threads`
/// threads (0 for every core). `share` is how many of those each call may use in turn. When all have ended,
/// throws what the call with the lowest index threw.
void for_each_task(std::size_t count, int threads, const std::function<void(std::size_t, int)>& work);

/// Where a write to `path` lands, also through a link to a file that is yet to be made.
std::filesystem::path destination_of(std::filesystem::path path);

/// With the folders above it; nothing for an empty path. Throws FileError.
void make_folder(const std::filesystem::path& folder);

}  // namespace halotile::cli
