// GoogleTest matchers for frames and views in any memory, and for cv::Mat, which is taken as BGR.
// Link halotile::testing.
//
//   EXPECT_THAT(frame, MatchesGolden("edges.png"));
//   EXPECT_THAT(frame, ImageNear(other, 1));
//   EXPECT_THAT(frame, ImageNear(other, {.min_psnr = 40}));
//
// A failure prints the figures, and saves the actual and difference pictures. The environment may hold:
//
//   HALOTILE_UPDATE_GOLDEN=1   Golden files that are missing or do not match are written.
//   HALOTILE_GOLDEN_DIR        Where relative golden paths start; the working folder unless given.
//   HALOTILE_FAILURE_DIR       Where failures are saved; halotile-failures/ unless given.
#pragma once

#include <gmock/gmock.h>

#include <concepts>
#include <filesystem>
#include <memory>
#include <ostream>
#include <string>
#include <utility>

#include "halotile/expectation.hpp"
#include "halotile/mat_view.hpp"

namespace halotile {

template <class T>
concept ImageLike = std::convertible_to<const T&, ConstView> || OpenCvMat<T>;

template <ImageLike Image>
ConstView view_of_image(const Image& image) {
  if constexpr (OpenCvMat<Image>) {
    return view_of_mat(image, ChannelOrder::bgr);
  } else {
    return image;
  }
}

class ImageMatcher {
 public:
  using is_gtest_matcher = void;

  explicit ImageMatcher(Expectation expectation)
      : expectation_(std::make_shared<const Expectation>(std::move(expectation))) {}

  /// GoogleTest gives a stream only when it reports a failure.
  template <ImageLike Image>
  bool MatchAndExplain(const Image& image, std::ostream* out) const {
    const ::testing::TestInfo* test = ::testing::UnitTest::GetInstance()->current_test_info();
    const std::string name =
        test == nullptr ? "image" : std::string(test->test_suite_name()) + "." + test->name();
    return expectation_->is_met_by(view_of_image(image), name, out);
  }
  void DescribeTo(std::ostream* out) const { *out << "matches " << expectation_->describe(); }
  void DescribeNegationTo(std::ostream* out) const { *out << "does not match " << expectation_->describe(); }

 private:
  std::shared_ptr<const Expectation> expectation_;
};

struct GoldenMatcher : ImageMatcher {
  using ImageMatcher::ImageMatcher;
};

/// Matches the image in a PNG, TIFF or NPY file. A missing file matches nothing.
inline GoldenMatcher MatchesGolden(const std::filesystem::path& golden, Tolerance tolerance = {}) {
  return GoldenMatcher({golden, std::move(tolerance)});
}
inline GoldenMatcher MatchesGolden(const std::filesystem::path& golden, double levels) {
  return MatchesGolden(golden, {.levels = levels});
}

/// Matches a copy of `expected`.
template <ImageLike Image>
ImageMatcher ImageNear(const Image& expected, Tolerance tolerance = {}) {
  return ImageMatcher({view_of_image(expected), std::move(tolerance)});
}
template <ImageLike Image>
ImageMatcher ImageNear(const Image& expected, double levels) {
  return ImageNear(expected, {.levels = levels});
}

/// In place of a dump of bytes.
inline void PrintTo(const Frame& frame, std::ostream* out) {
  *out << to_string(frame.shape()) << " in " << to_string(frame.memory()) << " memory";
}
template <class Byte>
void PrintTo(const BasicView<Byte>& view, std::ostream* out) {
  *out << to_string(view.shape) << " in " << to_string(view.memory) << " memory";
}

}  // namespace halotile

namespace testing {

/// A missing file would pass, and an update would write the image that should not match. Negate ImageNear.
void Not(halotile::GoldenMatcher matcher) = delete;

}  // namespace testing

namespace cv {

/// In place of every sample. As a template, it gives way to a PrintTo of the caller's own.
template <halotile::OpenCvMat Matrix>
void PrintTo(const Matrix& mat, std::ostream* out) {
  *out << mat.cols << "x" << mat.rows << " cv::Mat";
}

}  // namespace cv
