// A pipeline on an image that passes through memory a few rows at a time.
#pragma once

#include <chrono>
#include <cstddef>
#include <functional>
#include <string>

#include "halotile/pipeline.hpp"

#pragma GCC visibility push(default)
namespace halotile {

/// An image whose rows arrive, and whose result's rows leave, from the top down.
struct BandedImage {
  Shape shape;
  Alpha alpha = Alpha::independent;
  std::function<void(const View& rows)> read;  ///< Fills interleaved host rows with the next input rows.
  std::function<void(const ConstView& rows)> write;  ///< Takes the next rows of the result.
};

/// What the bands that are under way take at most, unless RunOptions::memory_budget is less or the halo
/// allows no band that small.
inline constexpr std::size_t kBandMemory = std::size_t{512} << 20;

/// Names the step that keeps any such image from being divided, and says why; empty if there is none.
std::string why_not_in_bands(const Pipeline& pipeline, const Shape& input);

/// Whether run_in_bands divides such an image. One that is small beside the halo or the threads stays whole.
bool runs_in_bands(const Pipeline& pipeline, const Shape& input, const RunOptions& options = {});

/// Gives the bytes that Pipeline::run does, while reading, filtering and writing different bands at the same
/// time. `read` and `write` may be called on any thread, each one call at a time; what they throw ends the
/// run. Returns the time spent filtering, summed over the threads.
std::chrono::duration<double> run_in_bands(const Pipeline& pipeline, const BandedImage& image,
                                           const RunOptions& options = {});

}  // namespace halotile
#pragma GCC visibility pop
