// Luma, and Rescale without alpha. A thread takes a few rows of one column, so its loads overlap.
#include "kernels/cuda/arithmetic.cuh"
#include "kernels/cuda/launch.cuh"
#include "kernels/cuda/schedule.hpp"
#include "kernels/cuda/source.cuh"

namespace halotile::kernels::cuda {
namespace {

constexpr Size kTile{128, 32};
constexpr int kThreadRows = 2;

template <class Operation>
struct PointArguments {
  Source source;
  Target target;
  Point offset;  ///< Of the target in the source's window, in pixels.
  Operation operation;
};

/// Stores `compute(input row, x)` at each place of the block's tile.
template <class In, class Out, class Operation, class Compute>
__device__ __forceinline__ void for_tile(const PointArguments<Operation>& args, Compute compute) {
  const int x = blockIdx.x * kTile.width + threadIdx.x;
  const int top = blockIdx.y * kTile.height;
  if (x >= args.target.rect.width) return;
  const auto read = [&](int y) {
    const auto* row = reinterpret_cast<const In*>(args.source.line(y + args.offset.y));
    return compute(row + args.offset.x * args.source.format.channels, x);
  };
  const auto write = [&](int y, auto value) {
    reinterpret_cast<Out*>(args.target.line(y))[x] = to_sample<Out>(value);
  };
  in_batches<8>(top + threadIdx.y, min(top + kTile.height, args.target.rect.height), kThreadRows, read,
                write);
}

__global__ void point_kernel(const __grid_constant__ PointArguments<Rescale> args) {
  take_turn();
  with_sample(args.source.format.type, [&](auto in) {
    with_sample(args.target.type, [&](auto out) {
      for_tile<decltype(in), decltype(out)>(args, [&](const auto* row, int x) {
        return rescaled(One<float>{}, static_cast<float>(row[x]), args.operation);
      });
    });
  });
}

__global__ void point_kernel(const __grid_constant__ PointArguments<Luma> args) {
  const int channels = args.source.format.channels;
  const int red = args.operation.blue_first ? 2 : 0;
  take_turn();
  with_sample(args.target.type, [&]<class Sample>(Sample) {
    using Value = std::conditional_t<std::is_same_v<Sample, float>, float, int>;
    if (channels < 3) {
      return for_tile<Sample, Sample>(args,
                                      [&](const Sample* row, int x) { return Value(row[x * channels]); });
    }
    for_tile<Sample, Sample>(args, [&](const Sample* row, int x) {
      const Sample* const pixel = row + x * channels;
      if constexpr (std::is_same_v<Sample, float>) {
        return float_luma(One<float>{}, pixel[red], pixel[1], pixel[2 - red], args.operation.luminance);
      } else {
        return integer_luma(One<int>{}, int{pixel[red]}, int{pixel[1]}, int{pixel[2 - red]}, kTypeOf<Sample>);
      }
    });
  });
}

template <class Operation>
class PointSchedule final : public Schedule {
 public:
  PointSchedule(const Pass& pass, const Gpu& gpu)
      : in_(pass.in),
        out_(pass.out),
        operation_(std::get<Operation>(pass.operation)),
        overlaps_(gpu.overlaps_launches()) {}

  void launch(const Job& job, const Launch& how) const override {
    const Point offset{job.out.rect.x - job.in.rect.x, job.out.rect.y - job.in.rect.y};
    const PointArguments<Operation> args{Source(job, in_, {}, 0), Target(job, out_), offset, operation_};
    launch_kernel<PointArguments<Operation>>(
        point_kernel,
        {tiles_over(args.target.size(), kTile), dim3(kTile.width, kThreadRows), 0, how.stream, overlaps_},
        args);
  }

  std::string describe() const override { return "pixel by pixel"; }

 private:
  Format in_;
  Format out_;
  Operation operation_;
  bool overlaps_;
};

}  // namespace

std::unique_ptr<const Schedule> point(const Pass& pass, const Gpu& gpu) {
  if (std::holds_alternative<Luma>(pass.operation)) return std::make_unique<PointSchedule<Luma>>(pass, gpu);
  if (std::holds_alternative<Rescale>(pass.operation) && !pass.out.alpha) {
    return std::make_unique<PointSchedule<Rescale>>(pass, gpu);
  }
  return nullptr;
}

}  // namespace halotile::kernels::cuda
