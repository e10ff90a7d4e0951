// Runs over many files.
#include <fcntl.h>
#include <fmt/core.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <cstdlib>

#include "tests/cli/process.hpp"
#include "tests/support/memory.hpp"

namespace halotile::test {
namespace {

namespace fs = std::filesystem;
using testing::AllOf;
using testing::ContainsRegex;
using testing::ElementsAre;
using testing::EndsWith;
using testing::HasSubstr;

class Folders : public WithProgram {
 protected:
  /// Each picture differs from the others.
  void add(const Words& names) {
    for (const std::string& name : names) {
      fs::create_directories(path(name).parent_path());
      write(path(name), random_image({20 + added_++, 17, 3}));
    }
  }

  void add_copies(const std::string& folder, int count, const Shape& shape) const {
    fs::create_directory(path(folder));
    write(path(folder + "/0.npy"), random_image(shape));
    for (int i = 1; i < count; ++i) {
      fs::create_hard_link(path(folder + "/0.npy"), path(fmt::format("{}/{}.npy", folder, i)));
    }
  }

  Words files_in(const std::string& folder) const {
    Words names;
    for (const fs::directory_entry& entry : fs::recursive_directory_iterator(path(folder))) {
      if (!entry.is_directory()) names.push_back(entry.path().lexically_relative(path(folder)));
    }
    std::ranges::sort(names);
    return names;
  }

  void expect_done(const Words& arguments, const std::string& counts) const {
    const Outcome outcome = run(arguments);
    EXPECT_EQ(outcome.code, 0) << outcome;
    EXPECT_EQ(outcome.err, "done: " + counts + "\n");
    EXPECT_EQ(outcome.out, "");
  }

  /// The file that `--gaussian 2` makes of this input on its own.
  std::string blurred(const std::string& input) const {
    const std::string output = "alone" + fs::path(input).extension().string();
    result_of({input, "--gaussian", "2"}, output);
    return contents(path(output));
  }

  std::string on_terminal(const Words& arguments) const {
    const int screen = ::posix_openpt(O_RDWR | O_NOCTTY | O_CLOEXEC);
    EXPECT_EQ(::unlockpt(screen), 0);
    const int terminal = ::open(::ptsname(screen), O_WRONLY | O_NOCTTY | O_CLOEXEC);
    const Process process = start(arguments, {.terminal = terminal});
    ::close(terminal);
    std::string shown;
    std::array<char, 256> buffer{};
    for (ssize_t size = 0; (size = ::read(screen, buffer.data(), buffer.size())) > 0;)
      shown.append(buffer.data(), size);
    EXPECT_EQ(process.finish().code, 0);
    ::close(screen);
    return shown;
  }

 private:
  int added_ = 0;
};

TEST_F(Folders, ResultsKeepTheirPathsAndEqualThoseOfSingleRuns) {
  add({"p/a.png", "p/b.JPG", "p/x/y/c.npy"});
  for (const std::string threads : {"1", "4"}) {
    const std::string out = "new/" + threads;
    expect_done({"p/", "./in.png", "-r", "--gaussian", "2", "--threads", threads, "-d", out},
                "4 written, 0 failed");
    EXPECT_THAT(files_in(out), ElementsAre("a.png", "b.JPG", "in.png", "x/y/c.npy"));
    for (const std::string name : {"/a.png", "/b.JPG", "/x/y/c.npy"}) {
      EXPECT_TRUE(contents(path(out + name)) == blurred("p" + name)) << name;
    }
  }
}

TEST_F(Folders, UnusualNamesAreKept) {
  const Words names = {" a  b .png",  "$(x) 'y' \"z\" *.png", "%s{0}.png",  "--gray.png",
                       "caf\xe9.png", "line\nbreak.png",      "\u753b.png", std::string(251, 'n') + ".png"};
  for (const std::string& name : names) add({"p/" + name});
  expect_done({"p", "--gaussian", "2", "-d", "out"}, "8 written, 0 failed");
  EXPECT_THAT(files_in("out"), testing::UnorderedElementsAreArray(names));
  for (const std::string& name : names)
    EXPECT_TRUE(contents(path("out/" + name)) == blurred("p/" + name)) << name;
}

TEST_F(Folders, WhatIsNotAnImageIsPassedOverAndCounted) {
  add({"p/a.png", "p/x/b.png", "p/.cache/c.png"});
  save("p/notes.txt", "text");
  save("p/._a.png", "a resource fork");
  expect_done({"p", "-d", "flat"}, "1 written, 0 failed, 2 other files passed over, 2 folders not entered");
  expect_done({"p", "-r", "-d", "deep"},
              "2 written, 0 failed, 2 other files passed over, 1 folder not entered");
  fs::rename(path("in.png"), path("scan.dat"));
  expect_done({"scan.dat", "-d", "named"}, "1 written, 0 failed");
}

TEST_F(Folders, FormatChangesTheExtensionAndQualityGoesToJpegs) {
  add({"p/a.b.png", "p/c.jpg"});
  expect_done({"p", "--format", "npy", "-d", "arrays"}, "2 written, 0 failed");
  EXPECT_THAT(files_in("arrays"), ElementsAre("a.b.npy", "c.npy"));
  EXPECT_EQ(inspect(path("arrays/c.npy")).format, FileFormat::npy);

  expect_done({"p", "--quality", "30", "-d", "out"}, "2 written, 0 failed");
  EXPECT_TRUE(contents(path("out/c.jpg")) == encode("jpg", read(path("p/c.jpg")), {.quality = 30}));
}

TEST_F(Folders, InPlaceReplacesEachOnce) {
  add({"p/a.png", "p/x/b.jpg"});
  const Words expected = {blurred("p/a.png"), blurred("p/x/b.jpg"), blurred("in.png")};
  expect_done({"p", "in.png", "-r", "--gaussian", "2", "--in-place"}, "3 written, 0 failed");
  EXPECT_TRUE(expected ==
              (Words{contents(path("p/a.png")), contents(path("p/x/b.jpg")), contents(path("in.png"))}));
  expect_done({"p", "--in-place"}, "1 written, 0 failed, 1 folder not entered");
}

TEST_F(Folders, AStrayWordDoesNotSpoilInputsInPlace) {
  const std::string before = contents(path("in.png"));
  expect_failure(3, {"in.png", "--gaussian", "2", "5", "--in-place"}, "cannot read 5");
  EXPECT_TRUE(contents(path("in.png")) == before);
}

TEST_F(Folders, BadFilesAreNamedAndTheRestIsDone) {
  add({"p/b.png", "p/d.png", "p/z.png"});
  save("p/a.png", contents(path("in.png")).substr(0, 500));
  write(path("p/c.npy"), random_image({8, 8, 1, Type::f32}));
  fs::create_directories(path("out/d.png"));
  const Outcome outcome = run({"p", "absent", "--format", "png", "-q", "-d", "out"});
  EXPECT_EQ(outcome.code, 3);
  EXPECT_THAT(outcome.err,
              AllOf(HasSubstr("error: cannot read p/a.png: "), HasSubstr("error: p/c.npy: PNG cannot hold"),
                    HasSubstr("error: p/d.png: cannot write out/d.png"),
                    HasSubstr("error: cannot read absent: "), EndsWith("done: 2 written, 4 failed\n")));
  EXPECT_THAT(files_in("out"), ElementsAre("b.png", "z.png"));
}

TEST_F(Folders, CollisionsFailBeforeAnyWork) {
  add({"p/a.jpg", "p/a.png", "p/b.png", "q/b.png"});
  expect_failure(2, {"p", "--format", "png", "-d", "out"},
                 "p/a.jpg and p/a.png would both be written to out/a.png");
  for (const char* shard : {"1/2", "2/2"})
    expect_failure(2, {"p", "q", "--shard", shard, "-d", "out"}, "p/b.png and q/b.png");
  expect_failure(2, {"p", "./p/b.png", "--in-place"}, "would both be written");
  expect_failure(2, {"p/a.png", "q/b.png", "-d", "q"}, "the output q/b.png is the input");
  expect_failure(2, {"q/b.png", "-d", "new/../q"}, "is the input");
  fs::create_directory_symlink("p", path("link"));
  expect_failure(2, {"p", "-d", "link"}, "--in-place");
  fs::create_symlink("b.png", path("q/c.png"));
  expect_failure(2, {"q", "--in-place"}, "q/b.png and q/c.png");
  EXPECT_THAT(files_in("q"), ElementsAre("b.png", "c.png"));
}

TEST_F(Folders, BadOptionsFailBeforeAnyWork) {
  for (const char* shard : {"0/4", "5/4", "1/0", "2", "1/2/3", "a/b"}) {
    expect_failure(2, {"in.png", "-d", "out", "--shard", shard}, "from 1 to N");
  }
  expect_failure(2, {"in.png", "-d", "out", "-o", "out.png"}, "-o names one output");
  expect_failure(2, {"in.png", "-d", "out", "--in-place"}, "Give one of them");
  expect_failure(2, {".", "-r"}, "no output");
  expect_failure(2, {".", "--in-place", "--skip-existing"}, "would skip every file");
  expect_failure(2, {".", "--in-place", "--format", "jpg"}, "give -d DIR");
  expect_failure(2, {".", "-d", "out", "--format", "xyz"}, "'xyz'");
  expect_failure(2, {".", "-d", "out", "--format", "png", "--quality", "80"}, "--quality is for");
  expect_failure(3, {".", "-d", "in.png"}, "cannot make the folder in.png");
}

TEST_F(Folders, AnEmptySelectionIsAnError) {
  add({"p/x/a.png"});
  expect_failure(2, {"p", "-d", "out"}, "Add -r");
  fs::rename(path("p/x/a.png"), path("p/x/a.txt"));
  expect_failure(2, {"p", "-r", "-d", "out"}, "no image was found in p, 1 other file passed over");
}

TEST_F(Folders, TheOutputFolderAndLinksToFoldersAreNotEntered) {
  add({"p/a.png", "p/x/b.png"});
  fs::create_directory_symlink("..", path("p/x/up"));
  fs::create_symlink("loop", path("p/loop"));
  for (int again = 0; again < 2; ++again) {
    expect_done({"p", "-r", "-d", "p/x/out"},
                "2 written, 0 failed, 1 other file passed over, 1 folder not entered");
    EXPECT_THAT(files_in("p/x/out"), ElementsAre("a.png", "x/b.png"));
  }
}

TEST_F(Folders, ShardsCoverEveryFileOnceAndNeverChange) {
  add_copies("p", 12, {4, 4});
  const std::vector<Words> shards = {{"6.npy", "8.npy", "9.npy"},
                                     {"10.npy", "2.npy", "5.npy", "7.npy"},
                                     {"0.npy", "1.npy", "11.npy", "3.npy", "4.npy"}};
  for (std::size_t i = 0; i < shards.size(); ++i) {
    const std::string out = fmt::format("out{}", i);
    EXPECT_EQ(run({"p", "--shard", fmt::format("{}/3", i + 1), "-d", out}).code, 0);
    EXPECT_EQ(files_in(out), shards[i]);
  }

  fs::rename(path("p"), path("moved"));
  fs::remove(path("moved/" + shards[1][0]));
  fs::remove(path("out0/" + shards[0][1]));
  expect_done({path("moved"), "--shard", "1/3", "--skip-existing", "-d", "out0"},
              fmt::format("1 written, 0 failed, {} already there, {} in other shards", shards[0].size() - 1,
                          11 - shards[0].size()));
  EXPECT_EQ(files_in("out0"), shards[0]);
  expect_done({"moved", "--shard", "1/100000", "-d", "none"}, "0 written, 0 failed, 11 in other shards");
}

TEST_F(Folders, SkipExistingLeavesOldOutputsAlone) {
  add({"p/a.png", "p/b.png", "out/a.png"});
  save("out/a.png", "old");
  expect_done({"p", "-d", "out", "--skip-existing"}, "1 written, 0 failed, 1 already there");
  expect_done({"p", "-d", "out", "--skip-existing"}, "0 written, 0 failed, 2 already there");
  EXPECT_EQ(contents(path("out/a.png")), "old");
}

TEST_F(Folders, AnInterruptedRunLeavesWholeFilesAndResumes) {
  add_copies("p", 12, {1000, 700, 3});
  fs::create_directory(path("out"));
  const Words command = {"p", "--format", "png", "--threads", "2", "-d", "out", "--skip-existing"};
  const Process process = start(command);
  siginfo_t ended{};
  while (!fs::exists(path("out/10.png")) && ended.si_pid == 0) {
    ::waitid(P_PID, process.id, &ended, WEXITED | WNOHANG | WNOWAIT);
  }
  ::kill(process.id, SIGINT);
  const int code = process.finish().code;
  const std::size_t finished = files_in("out").size();
  EXPECT_TRUE(code == -SIGINT || finished == 12);  // On a busy machine, the signal may come too late.

  expect_done(command, fmt::format("{} written, 0 failed, {} already there", 12 - finished, finished));
  EXPECT_EQ(files_in("out").size(), 12);
  for (const std::string& name : files_in("out")) {
    EXPECT_TRUE(same_bytes(read(path("out/" + name)), read(path("p/0.npy")))) << name;
  }
}

TEST_F(Folders, MemoryDoesNotGrowWithTheFiles) {
  HALOTILE_SKIP_UNDER_ASAN();
  const auto peak_for = [&](int count) {
    const std::string folder = std::to_string(count);
    add_copies(folder, count, {1400, 1000, 3});
    const Outcome outcome =
        run({folder, "--box", "15", "--device", "cpu", "--threads", "2", "--format", "jpg", "-d", "out"});
    EXPECT_EQ(outcome.code, 0) << outcome;
    return outcome.peak_kilobytes;
  };
  const long few = peak_for(6);
  EXPECT_LT(peak_for(60), 2 * few);
}

TEST_F(Folders, ProgressIsShownOnATerminalUnlessQuiet) {
  add({"p/a.png", "p/b.png"});
  EXPECT_THAT(on_terminal({"p", "-d", "out"}), AllOf(ContainsRegex("\r1 of 2 files, [0-9:]+ left"),
                                                     EndsWith(" \rdone: 2 written, 0 failed\r\n")));
  EXPECT_EQ(on_terminal({"p", "-d", "out", "-q"}), "");
}

TEST_F(Folders, ANoteIsSaidOnceAndTimesAndPlansNameTheirFile) {
  add({"p/a.png", "p/b.png"});
  const std::string said = run({"p", "--sobel", "x", "--time", "--explain", "-d", "out"}).err;
  EXPECT_THAT(said, AllOf(HasSubstr("note: "), HasSubstr("time: p/b.png: read "), HasSubstr("p/a.png:\n")));
  EXPECT_EQ(said.find("note: "), said.rfind("note: "));
  EXPECT_TRUE(same_bytes(read(path("out/b.png")), result_of({"p/b.png", "--sobel", "x"}, "b.png")));
}

}  // namespace
}  // namespace halotile::test
