// Completion in real shells, the man page, installing, and the page of recipes.
#include <fmt/core.h>

#include <sstream>

#include "halotile/registry.hpp"
#include "tests/cli/process.hpp"

namespace halotile::test {
namespace {

using testing::HasSubstr;
using testing::Not;

using Manual = WithProgram;

TEST_F(Manual, CompletionKnowsEveryStepAndKey) {
  const auto offered = [&](Words words) {
    words.insert(words.begin(), {"completion", "--after"});
    return run(words).out;
  };
  const std::string steps = offered({"in.png", "--"});
  for (const FilterInfo& step : filters()) {
    const std::string name = "--" + step.name;
    EXPECT_THAT(steps, HasSubstr(fmt::format("\n{}\t{}\n", name, step.summary)));
    const std::string keys = offered(step.takes_argument() ? Words{name, "1,"} : Words{name + ","});
    for (const ParameterInfo& parameter : step.parameters) {
      EXPECT_NE(keys.contains("\t" + parameter.summary + "\n"), parameter.main) << keys;
    }
  }
  EXPECT_EQ(offered({"--gaussian", "2,size=3,si"}),
            "words\nsigma-y=\tSigma from top to bottom; 0 takes sigma\n");
  EXPECT_EQ(offered({"--gaussian", ""}), "words\n");
  EXPECT_THAT(offered({"info", "--"}), Not(HasSubstr("gaussian")));
  expect_failure(2, {"completion", "csh"}, "bash|zsh|fish");
}

struct Shell {
  std::string name;
  std::string command;
  std::string setup;

  friend void PrintTo(const Shell& shell, std::ostream* out) { *out << shell.name; }
};

class Completion : public WithProgram, public testing::WithParamInterface<Shell> {};

TEST_P(Completion, TypedIntoATerminal) {
  if (lacks(GetParam().name) || lacks("script"))
    GTEST_SKIP() << GetParam().name << " or script is not installed";
  const std::string odd = "odd $(touch made) 'x' \"y\" & *.png";
  for (const std::string& name : {odd, std::string("my photo.png"), std::string("kernel.txt"),
                                  std::string("rest.png"), std::string("devon.png")}) {
    save(name, "");
  }
  std::filesystem::create_directory(path("results"));

  // What is typed, with a tab where completion is asked for, and the arguments that come of it.
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"inf\t", "[info]"},
      {"devo\t", "[devon.png]"},
      {"dev\t", "[dev]"},
      {"help sob\t", "[help][sobel]"},
      {"completion z\t", "[completion][zsh]"},
      {"my\t--gaus\t2", "[my photo.png][--gaussian][2]"},
      {"od\t", "[" + odd + "]"},
      {"a -o my\\ p\t", "[a][-o][my photo.png]"},
      {"a -o 'my p\t", "[a][-o][my photo.png]"},
      {"a --output=ker\t", "[a][--output=kernel.txt]"},
      {"a -d res\tx", "[a][-d][results/x]"},
      {"a --gradient sc\t", "[a][--gradient][scharr]"},
      {"a --gaussian 2,siz\t5,bor\twr\t", "[a][--gaussian][2,size=5,border=wrap]"},
      {"a --correlate '1 2; 3 4',norm\t", "[a][--correlate][1 2; 3 4,normalize]"},
      {"a --correlate ker\t", "[a][--correlate][kernel.txt]"},
      {"a --correlate 1,type=f\t", "[a][--correlate][1,type=f32]"},
      {"a --sharpen,b\trep\t", "[a][--sharpen,border=replicate]"},
      {"a --border=wr\t--device cu\t", "[a][--border=wrap][--device][cuda]"},
      {"a --format we\t", "[a][--format][webp]"},
      {"a --raw 8x8:nv1\t", "[a][--raw][8x8:nv12]"},
      {"a --threads ker\t", "[a][--threads][ker]"},
  };
  // Ctrl-A and Ctrl-E put a command around the line that prints it instead.
  std::string keys = GetParam().setup + "\n";
  std::string expected;
  for (const auto& [typed, arguments] : cases) {
    keys += fmt::format("halotile {}\x01printf '[%s]' \x05 >>.log; echo >>.log\n", typed);
    expected += "[halotile]" + arguments + "\n";
  }
  save(".keys", keys + "exit\n");
  const Outcome outcome = shell(fmt::format(
      "unset ${{!XDG_@}}; HOME=$PWD TERM=xterm SHELL=/bin/sh timeout 120 script -qc '{}' /dev/null <.keys",
      GetParam().command));
  EXPECT_EQ(contents(path(".log")), expected) << outcome.err;
  EXPECT_FALSE(std::filesystem::exists(path("made")));
}

INSTANTIATE_TEST_SUITE_P(
    , Completion,
    testing::Values(Shell{"bash", "bash --norc -i", "source <(halotile completion bash)"},
                    Shell{"zsh", "zsh -f -i",
                          "bindkey -e; autoload compinit; compinit -u -D; source <(halotile completion zsh)"},
                    Shell{"fish", "fish --no-config -i",
                          "set fish_autosuggestion_enabled 0; halotile completion fish | source"}),
    [](const auto& shell) { return shell.param.name; });

TEST_F(Manual, TheManPageHasEverythingAndNoWarnings) {
  if (lacks("man") || lacks("groff")) GTEST_SKIP() << "man or groff is not installed";
  const Outcome narrow = shell("halotile help --man | groff -man -Tutf8 -ww -z");
  EXPECT_EQ(narrow.code, 0);
  EXPECT_EQ(narrow.err, "");

  const Outcome page = shell("halotile help --man | MANWIDTH=1000 man --warnings=w -l -");
  EXPECT_EQ(page.err, "");
  for (const FilterInfo& step : filters()) EXPECT_THAT(page.out, HasSubstr(step.usage()));
  // Each indented line of the overview is a usage, an example, or a form and then a summary.
  std::istringstream overview(run({"help"}).out);
  for (std::string line; std::getline(overview, line);) {
    if (!line.starts_with("  ")) continue;
    EXPECT_THAT(page.out, HasSubstr(line.substr(line.rfind("  ") + 2)));
  }
}

TEST_F(Manual, Installs) {
  const std::string build = "\"$(dirname \"$(command -v halotile)\")/..\"";
  if (lacks("cmake") || shell("test -f " + build + "/cmake_install.cmake").code != 0) {
    GTEST_SKIP() << "this program is not in its build folder, or CMake is not installed";
  }
  const Outcome outcome = shell("cmake --install " + build +
                                " --component program --prefix \"$PWD/usr\" >&2 &&"
                                "usr/bin/halotile verify --help");
  EXPECT_EQ(outcome.code, 0) << outcome;
  EXPECT_EQ(contents(path("usr/share/man/man1/halotile.1")), run({"help", "--man"}).out);
  EXPECT_EQ(contents(path("usr/share/bash-completion/completions/halotile")),
            run({"completion", "bash"}).out);
  EXPECT_EQ(contents(path("usr/share/zsh/site-functions/_halotile")), run({"completion", "zsh"}).out);
  EXPECT_EQ(contents(path("usr/share/fish/vendor_completions.d/halotile.fish")),
            run({"completion", "fish"}).out);
}

TEST_F(Manual, TheRecipesRun) {
  std::filesystem::create_directory(path("photos"));
  write(path("photos/a.jpg"), input_);
  write(path("in.jpg"), input_);
  std::istringstream page(contents("docs/recipes.md"));
  int recipes = 0;
  for (std::string line; std::getline(page, line);) {
    if (!line.starts_with("halotile ")) continue;
    const Outcome outcome = shell("rm -rf out*; " + line + " && test -s out*");
    EXPECT_EQ(outcome.code, 0) << line << "\n" << outcome;
    ++recipes;
  }
  EXPECT_GT(recipes, 10);
}

}  // namespace
}  // namespace halotile::test
