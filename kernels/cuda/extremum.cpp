// Plans erosion and dilation: a rectangle in one launch or several, and a mask in pieces.
#include "kernels/cuda/extremum.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <vector>

#include "kernels/cuda/coefficients.hpp"
#include "kernels/cuda/schedule.hpp"

namespace halotile::kernels::cuda {
namespace {

constexpr int kVectorBytes = 16;

/// Room for any alignment of the first window.
int input_pitch(int tile_width, int reach) {
  return round_up(tile_width + reach + kVectorBytes - 1, kVectorBytes);
}

ExtremumArguments arguments_for(const Job& job, Format format, const Extremum& filter, Point from) {
  const int bytes = format.pixel_bytes();
  const Border outside = outside_of(filter, format.type);
  return {.source = format.type == Type::f32 ? Source(job, format, outside, 0)
                                             : Source::of_bytes(job, format, outside, 0),
          .target = Target(job, {Type::u8, bytes}),
          .from = {from.x * bytes, from.y},
          .tile = {},
          .pixel_bytes = bytes,
          .flipped = flipped_bits(format.type, filter.least)};
}

Point first_window(const Job& job, const Extremum& filter) {
  return {job.out.rect.x - filter.anchor.x, job.out.rect.y - filter.anchor.y};
}

/// A window too large for a tile is the maximum of smaller ones in turn. Each but the last leaves its result,
/// with the border that the rest need, in scratch.
class Rectangle final : public Schedule {
 public:
  Rectangle(const Pass& pass, const Gpu& gpu)
      : format_(pass.in), filter_(std::get<Extremum>(pass.operation)), gpu_(gpu) {
    // In bytes and rows. A halo of a larger area costs more than a second trip through memory.
    constexpr Size kFarthest{1024, 128};
    constexpr int kMostFusedArea = 256 * 72;
    const int bytes = format_.pixel_bytes();
    Size left{filter_.size.width - 1, filter_.size.height - 1};
    do {
      const int across = std::min(left.width, kFarthest.width / bytes);
      const int down = std::min(left.height, kFarthest.height);
      const Size reach{across, across * bytes * down <= kMostFusedArea ? down : 0};
      windows_.push_back({reach.width + 1, reach.height + 1});
      left = {left.width - reach.width, left.height - reach.height};
    } while (left != Size{});
  }

  std::size_t scratch_bytes(int width, int rows) const override {
    return std::min<std::size_t>(windows_.size() - 1, 2) * between_pitch(width) *
           (rows + filter_.size.height - 1);
  }

  void launch(const Job& job, const Launch& how) const override {
    const Rect& all = job.out.rect;
    const std::ptrdiff_t pitch = between_pitch(all.width);
    Rect needed{0, 0, all.width + filter_.size.width - 1, all.height + filter_.size.height - 1};
    const std::ptrdiff_t half = pitch * needed.height;
    Job part = job;
    for (std::size_t i = 0; i < windows_.size(); ++i) {
      needed.width -= windows_[i].width - 1;
      needed.height -= windows_[i].height - 1;
      part.out =
          i + 1 == windows_.size() ? job.out : Window<std::byte>{how.scratch + i % 2 * half, pitch, needed};
      run(part, i == 0 ? first_window(job, filter_) : Point{}, windows_[i], how.stream);
      part.in = {part.out.data, pitch, needed};
      part.image = {needed.width, needed.height};
    }
  }

  std::string describe() const override {
    return "shared tile with halo -> running extremes down, then across" +
           (windows_.size() > 1 ? fmt::format(", in {} launches", windows_.size()) : "");
  }

 private:
  std::ptrdiff_t between_pitch(int width) const {
    return round_up((width + filter_.size.width - 1) * format_.pixel_bytes(), 128);
  }

  /// Lays out shared memory for `args.tile`, and returns its size.
  int lay_out(RectangleArguments& args) const {
    constexpr int kBanks = 32;
    const int size = size_of(format_.type);
    const int reach = (args.window.width - 1) * args.pixel_bytes;
    const int segment = kWindowsAcross * format_.channels;
    const int lines = args.tile.height * size / 4;
    args.pitch = input_pitch(args.tile.width, reach);
    args.across_pitch = round_up(round_up(args.tile.width / size, segment), 4);
    // With pitches a multiple of the banks apart, a warp that spans two lines meets no conflict in either.
    args.down_pitch =
        args.across_pitch + round_up(std::max(args.pitch / size - args.across_pitch, 0), kBanks);
    args.input_at = lines * args.down_pitch + round_up(segment, 4);
    return 4 * args.input_at +
           std::max(args.pitch * (args.tile.height + args.window.height - 1), 4 * lines * args.across_pitch);
  }

  struct Block {
    Size tile;
    int threads;
  };

  /// The quickest on an H100.
  Block block_for(Size window) const {
    const int reach = (window.width - 1) * format_.pixel_bytes();
    if (window.height <= 3 && reach <= 32) return {{240, 32}, 128};
    if (window.height <= 9 && reach > 128) return {{960, 16}, 256};
    if (window.height <= 33) return {{480, 32}, 256};
    if (window.height <= 51) return {{480, 48}, 512};
    return reach <= 128 ? Block{{256, 64}, 384} : Block{{480, 32}, 384};
  }

  void run(const Job& job, Point from, Size window, cudaStream_t stream) const {
    RectangleArguments args{arguments_for(job, format_, filter_, from), window, format_.channels};
    const auto [tile, threads] = block_for(window);
    // A grid has at most 65535 rows.
    const int lowest = round_up(divide_up(job.out.rect.height, 0xFFFF), kWindowsDown);
    args.tile = {tile.width, std::max(tile.height, lowest)};
    const auto halve = [](int& length, int unit) { length = round_up(length / 2, unit); };
    while (args.tile.height > lowest &&
           (lay_out(args) > gpu_.tile_bytes() || gpu_.is_underfilled(args.target.size(), args.tile))) {
      halve(args.tile.height, kWindowsDown);
    }
    while (lay_out(args) > gpu_.tile_bytes()) halve(args.tile.width, kVectorBytes);

    launch_extremum(format_.type,
                    {tiles_over(args.target.size(), args.tile), static_cast<unsigned>(threads), lay_out(args),
                     stream, gpu_.overlaps_launches()},
                    args);
  }

  Format format_;
  Extremum filter_;
  Gpu gpu_;
  std::vector<Size> windows_;
};

struct Pieces {
  std::vector<MaskPiece> pieces;
  std::vector<Stroke> strokes;
  Size reach;  ///< The farthest of any piece.

  Pieces(const Extremum& filter, int pixel_bytes, const Gpu& gpu) {
    constexpr Size kFarthest{128, 128};  // In bytes and rows.
    const int spare_rows = gpu.tile_bytes() / MaskArguments::kPitch - 2 * MaskArguments::kRows;
    const auto even_share = [](int length, int most) { return divide_up(length, divide_up(length, most)); };
    const Size part{even_share(filter.size.width, kFarthest.width / pixel_bytes + 1),
                    even_share(filter.size.height, std::min(kFarthest.height, spare_rows) + 1)};
    for (int y = 0; y < filter.size.height; y += part.height) {
      for (int x = 0; x < filter.size.width; x += part.width) {
        const Rect area{x, y, std::min(part.width, filter.size.width - x),
                        std::min(part.height, filter.size.height - y)};
        add(runs_of(filter, area, Along::columns), pixel_bytes);
      }
    }
  }

  void add(std::vector<Run> runs, int pixel_bytes) {
    if (runs.empty()) return;
    const int left = runs.front().first.x;
    const int right = runs.back().first.x;
    const auto rows_of = [](const Run& run) { return std::pair(run.first.y, run.length); };
    std::ranges::sort(runs, {}, rows_of);
    const int top = runs.front().first.y;
    MaskPiece piece{{left * pixel_bytes, top}, {(right - left) * pixel_bytes, 0}};
    bool has_room = false;
    for (std::size_t i = 0; i < runs.size(); ++i) {
      const Run& run = runs[i];
      const int column = (run.first.x - left) * pixel_bytes;
      const bool repeats = i > 0 && rows_of(run) == rows_of(runs[i - 1]);
      has_room = !(repeats && has_room);
      if (has_room) {
        strokes.push_back({run.first.y - top, repeats ? 0 : run.length, {column, column}});
        ++piece.strokes;
      }
      strokes.back().columns[1] = column;
      piece.reach.height = std::max(piece.reach.height, run.first.y - top + run.length - 1);
    }
    pieces.push_back(piece);
    reach = {std::max(reach.width, piece.reach.width), std::max(reach.height, piece.reach.height)};
  }
};

class Mask final : public Schedule {
 public:
  Mask(const Pass& pass, const Gpu& gpu, const Pieces& plan)
      : format_(pass.in),
        filter_(std::get<Extremum>(pass.operation)),
        gpu_(gpu),
        reach_(plan.reach),
        piece_count_(static_cast<int>(plan.pieces.size())),
        pieces_(std::as_bytes(std::span(plan.pieces)), Coefficients::Place::global),
        strokes_(std::as_bytes(std::span(plan.strokes)), Coefficients::Place::global) {}

  void launch(const Job& job, const Launch& how) const override {
    MaskArguments args{arguments_for(job, format_, filter_, first_window(job, filter_)),
                       static_cast<const MaskPiece*>(pieces_.global()), piece_count_,
                       static_cast<const Stroke*>(strokes_.global())};
    constexpr int kSector = 32;
    constexpr int kMostSkipped = 3;  // Bytes of the first word.
    args.tile = {(4 * MaskArguments::kWords - kMostSkipped - reach_.width) / kSector * kSector,
                 MaskArguments::kRows};
    args.pitch = MaskArguments::kPitch;
    const int shared_bytes = args.pitch * (2 * args.tile.height + reach_.height);
    const unsigned threads = MaskArguments::kWords * MaskArguments::kRows / kWindowsDown;
    launch_extremum(format_.type,
                    {tiles_over(args.target.size(), args.tile), threads, shared_bytes, how.stream,
                     gpu_.overlaps_launches()},
                    args);
  }

  std::string describe() const override {
    return "shared tile with halo -> running extremes down each run of the mask";
  }

 private:
  Format format_;
  Extremum filter_;
  Gpu gpu_;
  Size reach_;
  int piece_count_;
  Coefficients pieces_;
  Coefficients strokes_;
};

}  // namespace

std::unique_ptr<const Schedule> extremum(const Pass& pass, const Gpu& gpu) {
  const auto* filter = std::get_if<Extremum>(&pass.operation);
  if (filter == nullptr) return nullptr;
  if (filter->mask.empty()) return std::make_unique<Rectangle>(pass, gpu);
  return std::make_unique<Mask>(pass, gpu, Pieces(*filter, pass.in.pixel_bytes(), gpu));
}

}  // namespace halotile::kernels::cuda
