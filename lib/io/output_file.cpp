#include "output_file.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>

#include <cstdio>
#include <mutex>
#include <random>
#include <set>

namespace halotile {
namespace io {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t kBufferBytes = std::size_t{1} << 18;

/// The files being written. Each is made, renamed and removed under the lock.
struct Drafts {
  std::mutex mutex;
  std::set<fs::path> paths;
};

Drafts& drafts() {
  static auto* const all = new Drafts;  // Never destroyed: a signal may come while the program exits.
  return *all;
}

}  // namespace

Target::Target(const Sink& sink) : path(sink.name), descriptor(sink.descriptor) {
  if (descriptor) {
    kind = device;
    return;
  }
  struct stat status{};
  if (::stat(path.c_str(), &status) == 0) {
    if (S_ISDIR(status.st_mode)) throw FileError("it is a folder. Name a file inside it");
    checked(::access(path.c_str(), W_OK));
    kind = S_ISREG(status.st_mode) ? old_file : device;
  } else if (errno != ENOENT) {
    throw_errno();
  }
  if (kind == device) return;

  // One link at a time, since the last may point to a file that is yet to be made. stat has refused loops.
  while (fs::is_symlink(path)) path = path.parent_path() / fs::read_symlink(path);
  const fs::path folder = path.has_parent_path() ? path.parent_path() : ".";
  if (::access(folder.c_str(), W_OK | X_OK) != 0) {
    const char* cause = errno == ENOENT ? "does not exist. Create it first" : "is not writable";
    throw FileError(fmt::format("the folder {} {}", folder.string(), cause));
  }
}

OutputFile::OutputFile(Target target) : target_(std::move(target)), file_(open()) {}

int OutputFile::open() {
  if (target_.descriptor) return checked(::fcntl(*target_.descriptor, F_DUPFD_CLOEXEC, 0));
  if (target_.kind == Target::device) return checked(::open(target_.path.c_str(), O_WRONLY | O_CLOEXEC));

  std::random_device random;
  draft_ = target_.path.parent_path() / fmt::format(".halotile-{:08x}{:08x}.part", random(), random());
  const mode_t mode = target_.kind == Target::old_file ? 0600 : 0666;  // The old file may be private.
  const std::scoped_lock lock(drafts().mutex);
  const int descriptor = checked(::open(draft_.c_str(), O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, mode));
  drafts().paths.insert(draft_);
  return descriptor;
}

OutputFile::~OutputFile() {
  if (draft_.empty()) return;
  const std::scoped_lock lock(drafts().mutex);
  ::unlink(draft_.c_str());
  drafts().paths.erase(draft_);
}

void OutputFile::write(std::string_view bytes) {
  if (buffer_.size() + bytes.size() > kBufferBytes) flush();
  if (bytes.size() > kBufferBytes) {
    write_through(bytes);
  } else {
    buffer_ += bytes;
  }
}

std::optional<int> OutputFile::draft() const {
  return draft_.empty() ? std::nullopt : std::optional(file_.get());
}

void OutputFile::flush() {
  write_through(buffer_);
  buffer_.clear();
}

void OutputFile::write_through(std::string_view bytes) {
  while (!bytes.empty()) {
    bytes.remove_prefix(checked(TEMP_FAILURE_RETRY(::write(file_.get(), bytes.data(), bytes.size()))));
  }
}

void OutputFile::commit() {
  flush();
  struct stat old{};
  if (target_.kind == Target::old_file && ::stat(target_.path.c_str(), &old) == 0) {
    // Only root may keep another's ownership. Rights that were meant for the old group go to no other.
    const bool same_group = ::fchown(file_.get(), old.st_uid, old.st_gid) == 0 ||
                            ::fchown(file_.get(), static_cast<uid_t>(-1), old.st_gid) == 0;
    ::fchmod(file_.get(), old.st_mode & (same_group ? 0777 : 0707));  // Some file systems have no modes.
    checked(::fsync(file_.get()));  // A power cut must not lose both versions.
  }
  file_.close();
  if (draft_.empty()) return;

  const std::scoped_lock lock(drafts().mutex);
  checked(std::rename(draft_.c_str(), target_.path.c_str()));
  drafts().paths.erase(draft_);
  draft_.clear();
}

}  // namespace io

void abandon_writes() {
  io::drafts().mutex.lock();
  for (const std::filesystem::path& draft : io::drafts().paths) ::unlink(draft.c_str());
}

}  // namespace halotile
