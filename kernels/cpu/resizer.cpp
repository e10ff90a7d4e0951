#include "kernels/cpu/resizer.hpp"

#include <algorithm>
#include <cstring>
#include <list>
#include <mutex>
#include <vector>

#include "kernels/cpu/rows.hpp"
#include "kernels/cpu/tiles.hpp"
#include "kernels/host_lane.hpp"

namespace halotile::kernels::cpu {
namespace {

constexpr std::size_t kKeptSizes = 4;
constexpr std::ptrdiff_t kConvertedBytes = 256 << 10;  // At a time, so that they are still in the cache.
constexpr int kLeastConvertedRows = 32;                // Each band sums its first window anew.

/// Resizing::wide. An output sample stands for hundreds of input samples, so it is summed by itself.
class WideResizer final : public Resizer {
 public:
  WideResizer(const Resizing& how, Format format) : how_(how), format_(format) {}

  void run(const Window<const std::byte>& in, const Window<std::byte>& out) const override {
    with_sample_type(format_.type, [&]<class Sample>(Sample) {
      const bool whole =
          std::is_integral_v<Sample> && how_.down.taps == Axis::blocks && how_.down.step <= kMostRowsInInt;
      for (int y = out.rect.y; y < out.rect.y + out.rect.height; ++y) {
        auto* const row = reinterpret_cast<Sample*>(pixel_at(out, format_, 0, y));
        whole ? sum_blocks(in, y, out.rect.width, row) : sum_row(in, y, out.rect.width, row);
      }
    });
  }

 private:
  static constexpr int kMostRowsInInt = 1 << 15;

  template <class Sample>
  Sample finished(float sum) const {
    return host::to_sample<Sample>(host::finished(host::One<float>{}, sum, how_.finish));
  }

  /// Sums of integers are exact in any order, so whole rows are added first.
  template <class Sample>
  void sum_blocks(const Window<const std::byte>& in, int row, int width, Sample* out) const {
    const host::Cover down = host::cover_at(how_.down, row);
    std::vector<int> columns(static_cast<std::size_t>(how_.across.length) * format_.channels);
    for (int y = down.first; y < down.first + down.count; ++y) {
      const auto* samples = reinterpret_cast<const Sample*>(pixel_at(in, format_, 0, y));
      for (int& sum : columns) sum += static_cast<int>(*samples++);
    }
    for (int column = 0; column < width; ++column) {
      const host::Cover across = host::cover_at(how_.across, column);
      for (int c = 0; c < format_.channels; ++c) {
        const auto summed = [&](int x, int /*y*/) { return columns[x * format_.channels + c]; };
        *out++ = finished<Sample>(host::covered_sum<double>(across, {0, 1, 1, 1, 1}, summed));
      }
    }
  }

  template <class Sample>
  void sum_row(const Window<const std::byte>& in, int row, int width, Sample* out) const {
    const host::Cover down = host::cover_at(how_.down, row);
    for (int column = 0; column < width; ++column) {
      const host::Cover across = host::cover_at(how_.across, column);
      for (int c = 0; c < format_.channels; ++c) {
        const auto inside = [&](int x, int y) {
          return static_cast<float>(reinterpret_cast<const Sample*>(pixel_at(in, format_, x, y))[c]);
        };
        const auto anywhere = [&](int x, int y) {
          const Point at{how_.across.source(x), how_.down.source(y)};
          return at.x == kOutside || at.y == kOutside ? how_.fill : inside(at.x, at.y);
        };
        const float sum = how_.across.covers() && how_.down.covers()
                              ? host::covered_sum<double, 8>(across, down, inside)
                              : host::covered_sum<double>(across, down, anywhere);
        *out++ = finished<Sample>(sum);
      }
    }
  }

  Resizing how_;
  Format format_;
};

class ResizeSchedule final : public Schedule {
 public:
  ResizeSchedule(const Resizers& resizers, const Pass& pass)
      : resizers_(resizers), how_(*sampling_of(pass)), in_(pass.in), out_(pass.out) {
    if (how_.then) conversion_ = schedule({in_, out_, *how_.then});
  }

  void run(const Job& job, int threads) const override {
    const Size size{job.out.rect.width, job.out.rect.height};
    const std::shared_ptr<const Resizer> resizer = resizer_for(job.image, size);
    const double read = static_cast<double>(job.image.width) * job.image.height / size.height;
    // To the tiling, each row is one pixel.
    const Tiling tiling{
        .widest = 1, .halo = {0, kBand}, .pixel_cycles = 0.2 * in_.channels * (size.width + read)};
    for_each_tile({0, 0, 1, size.height}, tiling, threads, [&](Rect rows) {
      const Window<std::byte> band = rows_of(job.out, rows.y, rows.height);
      conversion_ ? run_converting(*resizer, job.in, band) : resizer->run(job.in, band);
    });
  }

  std::string describe() const override {
    const bool copies = how_.kernel == Interpolant::nearest;
    return std::string(copies ? "picked pixels, " : "rows through a ring, ") + resizers_.target;
  }

 private:
  struct Prepared {
    Size in;
    Size out;
    std::shared_ptr<const Resizer> resizer;
  };

  Window<std::byte> rows_of(const Window<std::byte>& all, int top, int count) const {
    return {pixel_at(all, out_, 0, top), all.pitch, {0, top, all.rect.width, count}};
  }

  void run_converting(const Resizer& resizer, const Window<const std::byte>& in,
                      const Window<std::byte>& out) const {
    const std::ptrdiff_t pitch = std::ptrdiff_t{out.rect.width} * in_.pixel_bytes();
    const int step =
        std::min(std::max(static_cast<int>(kConvertedBytes / pitch), kLeastConvertedRows), out.rect.height);
    const auto band = std::make_unique_for_overwrite<std::byte[]>(pitch * step);
    const int bottom = out.rect.y + out.rect.height;
    for (int y = out.rect.y; y < bottom; y += step) {
      const Window<std::byte> rows = rows_of(out, y, std::min(step, bottom - y));
      resizer.run(in, {band.get(), pitch, rows.rect});
      conversion_->run({{band.get(), pitch, rows.rect}, rows, {out.rect.width, bottom}}, 1);
    }
  }

  std::shared_ptr<const Resizer> resizer_for(Size in, Size out) const {
    {
      const std::scoped_lock lock(mutex_);
      const auto found =
          std::ranges::find_if(latest_, [&](auto& kept) { return kept.in == in && kept.out == out; });
      if (found != latest_.end()) return found->resizer;
    }
    const Resizing how = resizing_of(how_, in_, in, out);
    std::shared_ptr<const Resizer> made = how.sums == Resizing::wide ? std::make_unique<WideResizer>(how, in_)
                                          : how.sums == Resizing::none ? resizers_.copying(how, in_, out)
                                                                       : resizers_.summing(how, in_, out);
    const std::scoped_lock lock(mutex_);
    latest_.push_front({in, out, made});
    if (latest_.size() > kKeptSizes) latest_.pop_back();
    return made;
  }

  Resizers resizers_;
  Sampling how_;
  Format in_;
  Format out_;
  std::unique_ptr<const Schedule> conversion_;
  mutable std::mutex mutex_;
  mutable std::list<Prepared> latest_;
};

}  // namespace

std::unique_ptr<const Schedule> schedule_with(const Resizers& resizers, const Pass& pass) {
  return std::make_unique<ResizeSchedule>(resizers, pass);
}

std::array<std::byte, 16> filled_pixel(float value, Type type) {
  std::array<std::byte, 16> pixel{};
  with_sample_type(type, [&]<class Sample>(Sample) {
    const auto sample = static_cast<Sample>(value);
    for (std::size_t at = 0; at < pixel.size(); at += sizeof sample)
      std::memcpy(&pixel[at], &sample, sizeof sample);
  });
  return pixel;
}

}  // namespace halotile::kernels::cpu
