// Commands that fail: the exit code, the message, and that nothing is lost or left behind.
#include <sys/wait.h>

#include <csignal>

#include "tests/cli/process.hpp"

namespace halotile::test {
namespace {

namespace fs = std::filesystem;
using testing::ElementsAre;

using Failing = WithProgram;

const Conditions kNoGpu{.environment = {"CUDA_VISIBLE_DEVICES="}};

TEST_F(Failing, BadArgumentsExitWithTwo) {
  const std::pair<Words, const char*> cases[] = {
      {{"--gausian", "2"}, "did you mean --gaussian?"},
      {{"--grayscale"}, "did you mean --gray?"},
      {{"-blur", "2"}, "did you mean --blur?"},
      {{"--thread=2"}, "did you mean --threads?"},
      {{"--frobnicate"}, "no step or option --frobnicate"},
      {{"--blur", "0x2"}, "did you mean --blur 2?"},
      {{"--gray", "--gaussian", "2,size=4"}, "step 2 (gaussian): size is 4"},
      {{"--gaussian", "-1"}, "sigma is -1"},
      {{"--gaussian", "--gray"}, "--gaussian needs a value"},
      {{"--gaussian"}, "Usage: --gaussian SIGMA"},
      {{"--gray=no"}, "gray"},
      {{"--sharpen,amount=2"}, "Usage: --sharpen[,border=MODE]"},
      {{"--gaussian", "2", "--size", "5"}, "size is written after a comma. Usage: --gaussian SIGMA[,size="},
      {{"--box", "5000"}, "4095"},
      {{"--correlate", "1", "2", "1"}, "quote"},
      {{"--border", "mirror"}, "mirror"},
      {{"--border", "wrap", "--border", "reflect"}, "given twice"},
      {{"--device", "tpu"}, "tpu"},
      {{"--threads", "-1"}, "--threads is '-1'"},
      {{"--max-pixels", "1e9"}, "whole number"},
      {{"--quality", "101"}, "from 1 to 100"},
      {{"--quality", "80"}, "--quality is for JPEG"},
      {{"--format", "avif"}, "'avif'"},
      {{"--in-place"}, "Give one of them"},
      {{"other.png"}, "second input"},
      {Words(257, "--sharpen"), "limit is 256"},
  };
  for (const auto& [rest, message] : cases) {
    Words words = {"in.png", "-o", "out.png"};
    words.insert(words.end(), rest.begin(), rest.end());
    expect_failure(2, words, message);
  }
  expect_failure(2, {}, "halotile help");
  expect_failure(2, {"in.png", "--gray"}, "-o FILE");
  expect_failure(2, {"in.png", "--gaussian", "-o", "out.png"}, "--gaussian needs a value");
  expect_failure(2, {"--gray", "-o", "out.png"}, "no input");
  expect_failure(2, {"device"}, "did you mean devices?");
}

TEST_F(Failing, TheOutputAndTheDeviceAreCheckedBeforeTheInputIsRead) {
  expect_failure(2, {"absent.png", "-o", "out.xyz"}, "out.xyz");
  expect_failure(2, {"absent.png", "-o", "out"}, "no extension");
  expect_failure(3, {"absent.png", "-o", "folder/out.png"}, "folder does not exist");
  expect_failure(3, {"absent.png", "-o", "out.png", "--device", "cuda"}, "GPU", kNoGpu);
}

TEST_F(Failing, TheInputIsNotReplacedUnasked) {
  const std::string before = contents(path("in.png"));
  fs::create_symlink("in.png", path("link.png"));
  for (const char* output : {"in.png", "./in.png", "link.png"}) {
    expect_failure(2, {"in.png", "--gray", "-o", output}, "--in-place");
  }
  EXPECT_EQ(contents(path("in.png")), before);
}

TEST_F(Failing, BadFilesExitWithThreeAndLeaveTheOldOutput) {
  save("out.png", "old");
  for (const std::string extension : {"png", "jpg", "npy", "ppm", "bmp", "tga"}) {
    const std::string whole = encode(extension, input_);
    save("half." + extension, whole.substr(0, whole.size() / 2));
    expect_failure(3, {"half." + extension, "--gray", "-o", "out.png"},
                   "half." + extension + ": the file is truncated");
  }
  expect_failure(3, {"absent.png", "-o", "out.png"}, "absent.png: No such file");
  expect_failure(3, {"in.png", "--correlate", "absent.txt", "-o", "out.png"}, "absent.txt");
  expect_failure(3, {"in.png", "--max-pixels", "100", "-o", "out.png"}, "--max-pixels 2867");
  EXPECT_EQ(contents(path("out.png")), "old");
}

TEST_F(Failing, ANameCannotSteerTheTerminal) {
  expect_failure(3, {"a\n\x1b[2J{}.png", "-o", "out.png"}, R"(a\x0a\x1b[2J{}.png)");
}

TEST_F(Failing, WithoutAGpuAutoTakesTheCpuAndDevicesSaysWhy) {
  EXPECT_EQ(run({"in.png", "--gaussian", "2", "--device", "auto", "-o", "out.png"}, kNoGpu).code, 0);
  const Outcome outcome = run({"devices"}, kNoGpu);
  EXPECT_EQ(outcome.code, 0);
  EXPECT_THAT(outcome.out, testing::MatchesRegex("cpu: [0-9]+ thread.*\ncuda: no usable GPU: .+\n"));
}

TEST_F(Failing, TooLittleMemoryExitsWithThree) {
  const Conditions small{.address_space = rlim_t{200} << 20};
  write(path("large.png"), flat_image({4000, 4000, 3}, 0));
  expect_failure(3, {"large.png", "--convert", "f32", "--device", "cpu", "-o", "out.npy"}, "out of memory",
                 small);
  save("huge.hdr", "#?RADIANCE\nFORMAT=32-bit_rle_rgbe\n\n-Y 10000 +X 10000\ndata");
  expect_failure(3, {"huge.hdr", "-o", "out.npy"}, "cannot read huge.hdr: out of memory", small);
}

TEST_F(Failing, NoLimitOnMemoryMakesItCrash) {
  write(path("large.png"), random_image({1400, 1400, 3}));
  for (rlim_t megabytes = 64; megabytes <= 160; megabytes += 8) {
    const Outcome outcome = run({"large.png", "--gradient", "sobel", "--device", "cpu", "-o", "out.npy"},
                                {.address_space = megabytes << 20});
    EXPECT_EQ(outcome.code, fs::remove(path("out.npy")) ? 0 : 3) << megabytes << " MB: " << outcome;
    EXPECT_THAT(listing(), ElementsAre("in.png", "large.png"));
  }
}

TEST_F(Failing, AWriteThatRunsOutOfRoomLeavesTheInputWhole) {
  const std::string before = contents(path("in.png"));
  expect_failure(3, {"in.png", "--sharpen", "--in-place"}, "cannot write in.png", {.file_size = 1000});
  EXPECT_EQ(contents(path("in.png")), before);
}

TEST_F(Failing, ASignalDuringTheWriteLeavesNoPartialFile) {
  write(path("large.npy"), random_image({3000, 2000, 3}));
  for (const int signal : {SIGINT, SIGTERM}) {
    save("out.png", "old");
    const Process process = start({"large.npy", "-o", "out.png"});
    siginfo_t ended{};
    while (listing().size() == 3 && ended.si_pid == 0) {  // Until the draft appears.
      ::waitid(P_PID, process.id, &ended, WEXITED | WNOHANG | WNOWAIT);
    }
    ::kill(process.id, signal);
    const Outcome outcome = process.finish();
    EXPECT_THAT(listing(), ElementsAre("in.png", "large.npy", "out.png"));
    if (contents(path("out.png")) == "old") {
      EXPECT_EQ(outcome.code, -signal);
    } else {  // On a busy machine, the signal may come too late.
      EXPECT_TRUE(same_bytes(read(path("out.png")), read(path("large.npy"))));
    }
  }
}

}  // namespace
}  // namespace halotile::test
