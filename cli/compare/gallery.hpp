// The pictures of an HTML report, within a size that a browser opens quickly.
#pragma once

#include <atomic>
#include <cstdint>

#include "cli/compare/result.hpp"

namespace halotile::cli::judging {

/// Any number of threads may use one at once.
class Gallery {
 public:
  struct Budget {
    std::int64_t whole = std::int64_t{128} << 20;   ///< Bytes of the page for whole pictures of failures.
    std::int64_t parts = std::int64_t{128} << 20;   ///< Then for the surroundings of their largest errors.
    std::int64_t passing = std::int64_t{16} << 20;  ///< Bytes of expected samples in cases that pass.
  };

  explicit Gallery(const Budget& budget) : budget_(budget) {}

  /// The part of the case's images that there is room for; empty if there is none.
  Rect room_for(const Result& result);

  /// Stores those parts of the images that are not null.
  void add(Result& result, const Rect& part, const Frame* expected, const Frame* actual,
           const Frame* difference, int threads);

 private:
  Budget budget_;
  std::atomic<std::int64_t> failing_ = 0;
  std::atomic<std::int64_t> passing_ = 0;
};

}  // namespace halotile::cli::judging
