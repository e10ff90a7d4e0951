// Commands that fail: the exit code, the message, and that nothing is lost or left behind.
#include <fmt/core.h>
#include <sys/wait.h>

#include <csignal>
#include <cstdlib>

#include "tests/cli/process.hpp"
#include "tests/support/memory.hpp"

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

TEST_F(Failing, AnOldDriverIsNamedAndAutoTakesTheCpu) {
  if (!fs::exists(HALOTILE_OLD_DRIVER)) GTEST_SKIP() << "needs a build with CUDA, and its build folder";
  const char* const inherited = std::getenv("LD_LIBRARY_PATH");
  const Conditions old{.environment = {"LD_LIBRARY_PATH=" HALOTILE_OLD_DRIVER +
                                       (inherited == nullptr ? "" : std::string(":") + inherited)}};
  expect_failure(3, {"in.png", "--device", "cuda", "-o", "out.png"}, "the NVIDIA driver supports CUDA 11.4",
                 old);
  // A pipe may be long, so a step as slow as this one would take a GPU.
  const Outcome outcome = shell("halotile in.png --format ppm -o - | env '" + old.environment[0] +
                                "' halotile - --disk 100 -o out.ppm");
  EXPECT_EQ(outcome.code, 0) << outcome;
  EXPECT_TRUE(same_bytes(read(path("out.ppm")), result_of({"in.png", "--disk", "100", "--device", "cpu"})));
}

TEST_F(Failing, TooLittleMemoryExitsWithThree) {
  HALOTILE_SKIP_UNDER_ASAN();
  const Conditions small{.address_space = rlim_t{200} << 20};
  write(path("large.png"), flat_image({4000, 4000, 3}, 0));
  expect_failure(
      3, {"large.png", "--convert", "f32", "--box", "3,border=wrap", "--device", "cpu", "-o", "out.npy"},
      "out of memory", small);
  save("huge.hdr", "#?RADIANCE\nFORMAT=32-bit_rle_rgbe\n\n-Y 10000 +X 10000\ndata");
  expect_failure(3, {"huge.hdr", "-o", "out.npy"}, "cannot read huge.hdr: out of memory", small);
}

TEST_F(Failing, WhatIsPastALimitIsRefusedInLittleMemory) {
  HALOTILE_SKIP_UNDER_ASAN();
  const Conditions small{.address_space = rlim_t{1} << 30};
  const std::pair<Words, const char*> steps[] = {
      {{"--box", "4096"}, "4095"},  {{"--gaussian", "1,size=4097"}, "4095"},
      {{"--disk", "128"}, "255"},   {{"--dilate", "256"}, "255"},
      {{"--median", "513"}, "511"}, {{"--bilateral", "1,range=1,size=257"}, "255"}};
  for (const auto& [step, limit] : steps)
    expect_failure(2, {"in.png", step[0], step[1], "-o", "out.png"}, limit, small);

  // Past the limit on a side, past that on pixels, and within both but far beyond the file's few bytes.
  for (const Size size : {Size{(1 << 20) + 1, 1}, Size{65000, 65000}, Size{32000, 32000}}) {
    const auto [across, down] = size;
    const std::string array =
        fmt::format("{{'descr': '|u1', 'fortran_order': False, 'shape': ({}, {}, 3), }}\n", down, across);
    std::string bmp = encode("bmp", flat_image({1, 1, 3}, 0));
    bmp.replace(18, 8, little(size.width) + little(size.height));
    const std::string files[] = {
        fmt::format("P6 {} {} 255\nabc", across, down),
        fmt::format("PF {} {} -1\nabc", across, down),
        "\x93NUMPY" + bytes({1, 0}) + little(array.size(), 2) + array,
        fmt::format("#?RADIANCE\nFORMAT=32-bit_rle_rgbe\n\n-Y {} +X {}\ndata", down, across),
        "\x89PNG\r\n\x1a\n" + png_chunk("IHDR", big(size.width) + big(size.height) + bytes({8, 2, 0, 0, 0})) +
            png_chunk("IDAT", "x") + png_chunk("IEND", ""),
        bmp};
    for (const std::string& file : files) {
      save("claim", file);
      expect_failure(3, {"claim", "--gaussian", "1", "-o", "out.npy"}, "cannot read claim", small);
    }
  }
}

TEST_F(Failing, NoLimitOnMemoryMakesItCrash) {
  HALOTILE_SKIP_UNDER_ASAN();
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

TEST_F(Failing, WhatIsReadOnlyIsNamedAndLeftAlone) {
  const Conditions user{.obeys_permissions = true};
  fs::create_directory(path("locked"));
  save("locked/old.png", "old");
  fs::permissions(save("kept.png", "old"), fs::perms::owner_read);
  fs::permissions(path("locked"), fs::perms::owner_read | fs::perms::owner_exec);
  expect_failure(3, {"in.png", "-o", "locked/new.png"}, "the folder locked is not writable", user);
  expect_failure(3, {"in.png", "-o", "locked/old.png"}, "the folder locked is not writable", user);
  const Outcome many = run({"in.png", "-d", "locked"}, user);
  EXPECT_EQ(many.code, 3);
  EXPECT_THAT(many.err, testing::EndsWith("the folder locked is not writable\ndone: 0 written, 1 failed\n"));
  expect_failure(3, {"in.png", "-d", "locked/below"}, "Permission denied", user);
  expect_failure(3, {"in.png", "-o", "kept.png"}, "cannot write kept.png: Permission denied", user);
  fs::permissions(path("locked"), fs::perms::owner_all);
  EXPECT_EQ(contents(path("locked/old.png")) + contents(path("kept.png")), "oldold");
}

TEST_F(Failing, ASignalDuringTheWriteLeavesNoPartialFile) {
  write(path("large.npy"), random_image({3000, 2000, 3}));
  for (const int signal : {SIGINT, SIGTERM, SIGKILL}) {
    save("out.png", "old");
    const Process process = start({"large.npy", "-o", "out.png"});
    siginfo_t ended{};
    while (listing().size() == 3 && ended.si_pid == 0) {  // Until the draft appears.
      ::waitid(P_PID, process.id, &ended, WEXITED | WNOHANG | WNOWAIT);
    }
    ::kill(process.id, signal);
    const Outcome outcome = process.finish();
    Words left = listing();
    if (signal == SIGKILL)
      std::erase_if(left, [](const std::string& name) { return name.starts_with(".halotile-"); });
    EXPECT_THAT(left, ElementsAre("in.png", "large.npy", "out.png"));
    if (contents(path("out.png")) == "old") {
      EXPECT_EQ(outcome.code, -signal);
    } else {  // On a busy machine, the signal may come too late.
      EXPECT_TRUE(same_bytes(read(path("out.png")), read(path("large.npy"))));
    }
  }
}

}  // namespace
}  // namespace halotile::test
