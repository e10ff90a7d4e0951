#include "tests/cli/process.hpp"

#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <stdexcept>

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
  arguments.insert(arguments.begin(),
                   std::filesystem::read_symlink("/proc/self/exe").replace_filename("halotile"));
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
