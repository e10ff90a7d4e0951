// The halotile beside this test program, as a process in the test's folder.
#pragma once

#include <sys/resource.h>
#include <sys/types.h>

#include <ostream>
#include <string>
#include <vector>

#include "tests/io/files.hpp"

namespace halotile::test {

using Words = std::vector<std::string>;

struct Conditions {
  Words environment = {};  ///< NAME=VALUE
  rlim_t address_space = RLIM_INFINITY;
  rlim_t file_size = RLIM_INFINITY;
  bool obeys_permissions = false;  ///< Even as root.
  int terminal = -1;               ///< Takes the place of stderr.
};

struct Outcome {
  int code = 0;  ///< The exit code, or minus the signal.
  std::string out;
  std::string err;
  long peak_kilobytes = 0;

  friend std::ostream& operator<<(std::ostream& stream, const Outcome& outcome) {
    return stream << "exit " << outcome.code << "\nstdout: " << outcome.out << "\nstderr: " << outcome.err;
  }
};

struct Process {
  pid_t id = 0;
  int out = -1;
  int err = -1;

  Outcome finish() const;
};

/// Its folder starts with `in.png`, which holds `input_`.
class WithProgram : public WithFolder {
 protected:
  WithProgram() { write(path("in.png"), input_); }

  Process start(Words arguments, Conditions conditions = {}) const;
  Outcome run(const Words& arguments, const Conditions& conditions = {}) const {
    return start(arguments, conditions).finish();
  }
  /// Runs a bash script that finds this halotile on its PATH. A pipeline fails if any part of it does.
  Outcome shell(const std::string& script) const;
  bool lacks(const std::string& program) const;
  /// Runs with `-o output`, expects success, and reads the output.
  Frame result_of(Words arguments, const std::string& output = "out.npy") const;
  /// Expects the exit code, one line of error that has `message` in it, and no new file.
  void expect_failure(int code, const Words& arguments, const std::string& message,
                      const Conditions& conditions = {}) const;

  const Frame input_ = random_image({61, 47, 3});

 private:
  Process spawn(Words arguments, Conditions conditions) const;
};

}  // namespace halotile::test
