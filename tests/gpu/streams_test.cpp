// Coefficients, arrays and scratch stay right across streams, threads and graphs.
#include <cuda_runtime_api.h>
#include <gmock/gmock.h>

#include <atomic>
#include <chrono>
#include <future>
#include <memory>
#include <thread>
#include <vector>

#include "halotile/pipeline.hpp"
#include "tests/support/compare.hpp"
#include "tests/support/dense_kernel.hpp"
#include "tests/support/devices.hpp"

namespace halotile::test {
namespace {

using GpuStreams = OnGpu;
using OwnStream = std::unique_ptr<CUstream_st, cudaError_t (*)(cudaStream_t)>;

OwnStream make_stream() {
  cudaStream_t stream = nullptr;
  EXPECT_EQ(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), cudaSuccess);
  return {stream, cudaStreamDestroy};
}

Frame on_cpu(const Pipeline& pipeline, const ConstView& image) {
  return pipeline(image, {.device = Device::cpu()});
}

/// Runs on a stream of its own. A row of each round's result is kept, so that every round is checked.
void run_rounds(const Pipeline& pipeline, const Frame& image, int rounds) {
  const OwnStream stream = make_stream();
  const Shape& shape = image.shape();
  const Frame in = Frame::copy_of(image, Memory::device);
  Frame out(shape, Memory::device);
  Frame rows({shape.width, rounds, shape.channels, shape.type}, Memory::device);
  const Frame expected = on_cpu(pipeline, image);
  Frame expected_rows(rows.shape());
  const Pipeline plain_copy;
  for (int round = 0; round < rounds; ++round) {
    const Rect from{0, round * 7 % shape.height, shape.width, 1};
    const Rect to{0, round, shape.width, 1};
    pipeline.run(in, out, stream.get());
    plain_copy.run(out.view().crop(from), rows.view().crop(to), stream.get());
    copy(expected.view().crop(from), expected_rows.view().crop(to));
  }
  wait(stream.get());
  EXPECT_TRUE(same_bytes(rows, expected_rows));
  EXPECT_TRUE(same_bytes(out, expected));
}

TEST_F(GpuStreams, LargeTwoKernelsOnTwoStreamsAreNeverMixed) {
  const Pipeline left{Correlate{{{1, 0, 0}}}};
  const Pipeline right{Correlate{{{0, 0, 1}}}};
  const Frame line = image_of({5, 1}, {10, 20, 30, 40, 50});
  EXPECT_EQ(samples_of(left(line, {.device = Device::cuda()})), (Samples{20, 10, 20, 30, 40}));
  EXPECT_EQ(samples_of(right(line, {.device = Device::cuda()})), (Samples{20, 30, 40, 50, 40}));
  // The f32 frames take their weights from the constant bank.
  for (const Type type : {Type::u8, Type::f32}) {
    const Frame image = drawn_image({3840, 2160, 1, type}, [](int x, int, int) { return 10 + x % 5 * 10; });
    const std::jthread other([&] { run_rounds(left, image, 1000); });
    run_rounds(right, image, 1000);
  }
}

TEST_F(GpuStreams, OnePipelineServesTwoStreams) {
  const Pipeline blur{Gaussian{.sigma = 0, .size = {31, 31}}, Gaussian{.sigma = 0, .size = {31, 31}}};
  const Frame dark = flat_image({640, 200}, 50);
  ASSERT_TRUE(same_bytes(on_cpu(blur, dark), dark));
  const std::jthread other([&] { run_rounds(blur, dark, 30); });
  run_rounds(blur, flat_image({640, 200}, 200), 30);
}

TEST_F(GpuStreams, PipelinesMayDieWhileTheirWorkIsQueued) {
  constexpr int kThreads = 4;
  constexpr int kPipelines = 24;  // Of 3.8 KB each: together several times the constant bank.
  const Frame image = random_image({96, 64, 1, Type::f32});
  std::vector<std::jthread> threads;
  threads.reserve(kThreads);
  for (int thread = 0; thread < kThreads; ++thread) {
    threads.emplace_back([&, thread] {
      const auto nth = [&](int i) {
        return Pipeline{Correlate{dense_kernel({31, 31}, thread * kPipelines + i)}};
      };
      const OwnStream stream = make_stream();
      const Frame in = Frame::copy_of(image, thread % 2 == 0 ? Memory::device : Memory::pinned);
      std::vector<Frame> results(kPipelines);
      for (Frame& result : results) result = Frame(image.shape(), Memory::device);
      for (int i = 0; i < kPipelines; ++i) nth(i).run(in, results[i], stream.get());
      wait(stream.get());
      for (int i = 0; i < kPipelines; ++i) EXPECT_TRUE(same_bytes(results[i], on_cpu(nth(i), image)));
    });
  }
}

TEST_F(GpuStreams, AFullBankSpillsToGlobalMemoryAndComesBack) {
  const Frame image = random_image({70, 70, 1, Type::f32});
  const Frame in = Frame::copy_of(image, Memory::device);
  std::vector<Pipeline> living;
  for (int i = 0; i < 20; ++i) {
    living.push_back({Correlate{dense_kernel({31, 31}, i)}});
    living.back()(in);
  }
  EXPECT_THAT(living.back().explain(in), testing::HasSubstr("in global memory"));
  for (const Pipeline& pipeline : living) EXPECT_TRUE(same_bytes(pipeline(in), on_cpu(pipeline, image)));
  living.clear();
  EXPECT_THAT(Pipeline{Correlate{dense_kernel({31, 31})}}.explain(in), testing::HasSubstr("__constant__"));
}

// The stream is held up on the host, so a run that waited for it would only return at the time-out.
TEST_F(GpuStreams, AWarmRunReturnsWithoutWaiting) {
  const Pipeline steps{Gaussian{}, Gradient{}, Box{{3, 201}}};
  const Frame image = random_image({300, 200});
  const Frame in = Frame::copy_of(image, Memory::device);
  Frame out(steps.output_of(image.shape()), Memory::device);
  const OwnStream stream = make_stream();
  steps.run(in, out, stream.get());
  wait(stream.get());

  struct Gate {
    std::promise<void> open;
    std::atomic<bool> timed_out = false;
  } gate;
  const auto hold = [](void* data) {
    auto& closed = *static_cast<Gate*>(data);
    closed.timed_out =
        closed.open.get_future().wait_for(std::chrono::seconds(10)) != std::future_status::ready;
  };
  ASSERT_EQ(cudaLaunchHostFunc(stream.get(), hold, &gate), cudaSuccess);
  steps.run(in, out, stream.get());
  gate.open.set_value();
  wait(stream.get());
  EXPECT_FALSE(gate.timed_out);
  EXPECT_TRUE(same_bytes(out, on_cpu(steps, image)));
}

TEST_F(GpuStreams, APreparedPipelineReplaysFromAGraphAfterOthersHaveComeAndGone) {
  const Shape shape{300, 200, 3};
  const auto make = [] {
    return Pipeline{Gray{}, Gaussian{.sigma = 30}, Gradient{}, Gabor{}, Normalize{}, Threshold{}, Canny{}};
  };
  const PreparedPipeline prepared = make().prepare(shape);
  ASSERT_GT(prepared.scratch_bytes(), 0U);
  Frame scratch({1024, static_cast<int>(prepared.scratch_bytes() / 1024 + 1)}, Memory::device);
  Frame in(shape, Memory::device);
  Frame out(prepared.output(), Memory::device);
  const OwnStream stream = make_stream();

  cudaGraph_t graph = nullptr;
  ASSERT_EQ(cudaStreamBeginCapture(stream.get(), cudaStreamCaptureModeGlobal), cudaSuccess);
  prepared.run(in, out, stream.get(), {scratch.view().data, prepared.scratch_bytes()});
  ASSERT_EQ(cudaStreamEndCapture(stream.get(), &graph), cudaSuccess);
  cudaGraphExec_t replay = nullptr;
  ASSERT_EQ(cudaGraphInstantiate(&replay, graph, 0), cudaSuccess);

  for (int round = 0; round < 2; ++round) {
    for (int i = 0; i < 20; ++i) Pipeline{Correlate{dense_kernel({31, 31}, i)}}.prepare({9, 9, 1, Type::f32});
    const Frame image = random_image(shape, round);
    copy(image, in);
    ASSERT_EQ(cudaGraphLaunch(replay, stream.get()), cudaSuccess);
    wait(stream.get());
    EXPECT_TRUE(same_bytes(out, on_cpu(make(), image)));
  }
  cudaGraphExecDestroy(replay);
  cudaGraphDestroy(graph);
}

// Launches overlap their set-up, and each must still see all of the one before.
TEST_F(GpuStreams, ALongChainOfLaunchesKeepsItsOrder) {
  std::vector<Step> steps;
  for (int i = 0; i < 12; ++i) {
    steps.insert(steps.end(), {Gaussian{.sigma = 0.6, .border = {Border::wrap}}, Emboss{{Border::wrap}},
                               Convert{Type::f32}, Sharpen{{Border::wrap}}, Convert{Type::u8, 0.2, 100}});
  }
  const Pipeline chain(steps);
  const Frame image = random_image({640, 200});
  EXPECT_TRUE(same_bytes(chain(Frame::copy_of(image, Memory::device)), on_cpu(chain, image)));
}

}  // namespace
}  // namespace halotile::test
