#include "cli/signals.hpp"

#include <pthread.h>

#include <csignal>
#include <system_error>
#include <thread>

#include "halotile/error.hpp"
#include "halotile/io.hpp"

namespace halotile::cli {
namespace {

// A thread and not a handler, so that it can wait for a file that is just being made or renamed.
void await(sigset_t signals) {
  int signal = 0;
  sigwait(&signals, &signal);
  abandon_writes();
  pthread_sigmask(SIG_UNBLOCK, &signals, nullptr);
  std::raise(signal);
}

}  // namespace

void clean_up_on_signals() {
  std::signal(SIGXFSZ, SIG_IGN);  // A write past the limit on file size then fails like any other.
  sigset_t signals;
  sigemptyset(&signals);
  for (const int signal : {SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGXCPU}) {
    struct sigaction action{};
    sigaction(signal, nullptr, &action);
    if (action.sa_handler != SIG_IGN) sigaddset(&signals, signal);  // As under nohup.
  }
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);
  try {
    std::thread(await, signals).detach();
  } catch (const std::system_error&) {
    throw OutOfMemory("out of memory or processes: a thread could not be started");
  }
}

}  // namespace halotile::cli
