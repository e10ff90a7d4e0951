#include "tests/cli/process.hpp"

#include <linux/capability.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstdlib>
#include <stdexcept>
#include <utility>

namespace halotile::test {
namespace {

std::string drain(int descriptor) {
  std::string text(::lseek(descriptor, 0, SEEK_END), '\0');
  text.resize(::pread(descriptor, text.data(), text.size(), 0));
  ::close(descriptor);
  return text;
}

std::vector<char*> pointers_to(Words& words) {
  std::vector<char*> pointers(words.size() + 1);
  std::ranges::transform(words, pointers.begin(), [](std::string& word) { return word.data(); });
  return pointers;
}

std::filesystem::path programs_folder() {
  return std::filesystem::read_symlink("/proc/self/exe").parent_path();
}

void limit(int resource, rlim_t most) {
  const rlimit both{most, most};
  if (most != RLIM_INFINITY) ::setrlimit(resource, &both);
}

}  // namespace

Outcome Process::finish() const {
  int status = 0;
  rusage usage{};
  ::wait4(id, &status, 0, &usage);
  return {WIFEXITED(status) ? WEXITSTATUS(status) : -WTERMSIG(status), drain(out), drain(err),
          usage.ru_maxrss};
}

Process WithProgram::start(Words arguments, Conditions conditions) const {
  arguments.insert(arguments.begin(), programs_folder() / "halotile");
  return spawn(std::move(arguments), std::move(conditions));
}

Outcome WithProgram::shell(const std::string& script) const {
  const std::string search = "PATH=" + programs_folder().string() + ":" + std::getenv("PATH");
  return spawn({"/usr/bin/env", search, "bash", "-o", "pipefail", "-c", "exec </dev/null\n" + script}, {})
      .finish();
}

bool WithProgram::lacks(const std::string& program) const { return shell("command -v " + program).code != 0; }

Process WithProgram::spawn(Words arguments, Conditions conditions) const {
  for (char** inherited = environ; *inherited != nullptr; ++inherited) {
    conditions.environment.emplace_back(*inherited);  // The first of a name counts.
  }
  const std::vector<char*> argv = pointers_to(arguments);
  const std::vector<char*> environment = pointers_to(conditions.environment);
  const std::string folder = path("");

  Process process{.out = ::memfd_create("out", MFD_CLOEXEC), .err = ::memfd_create("err", MFD_CLOEXEC)};
  process.id = ::fork();
  if (process.id < 0) throw std::runtime_error("cannot fork");
  if (process.id > 0) return process;

  ::dup2(process.out, STDOUT_FILENO);
  ::dup2(conditions.terminal >= 0 ? conditions.terminal : process.err, STDERR_FILENO);
  std::signal(SIGINT, SIG_DFL);  // A shell ignores it in background jobs.
  std::signal(SIGPIPE, SIG_DFL);
  if (conditions.obeys_permissions) ::prctl(PR_CAPBSET_DROP, CAP_DAC_OVERRIDE);
  limit(RLIMIT_AS, conditions.address_space);
  limit(RLIMIT_FSIZE, conditions.file_size);
  if (::chdir(folder.c_str()) == 0) ::execve(argv[0], argv.data(), environment.data());
  ::_exit(127);
}

Frame WithProgram::result_of(Words arguments, const std::string& output) const {
  arguments.insert(arguments.end(), {"-o", output});
  const Outcome outcome = run(arguments);
  EXPECT_EQ(outcome.code, 0) << testing::PrintToString(arguments) << outcome;
  EXPECT_EQ(outcome.out, "");
  return read(path(output));
}

void WithProgram::expect_failure(int code, const Words& arguments, const std::string& message,
                                 const Conditions& conditions) const {
  SCOPED_TRACE(testing::PrintToString(arguments));
  const Words before = listing();
  const Outcome outcome = run(arguments, conditions);
  EXPECT_EQ(outcome.code, code) << outcome;
  EXPECT_THAT(outcome.err, testing::AllOf(testing::StartsWith("error: "), testing::HasSubstr(message)));
  EXPECT_EQ(std::ranges::count(outcome.err, '\n'), 1) << outcome;
  EXPECT_EQ(outcome.out, "");
  EXPECT_EQ(listing(), before);
}

}  // namespace halotile::test
