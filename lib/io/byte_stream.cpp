#include "byte_stream.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/eventfd.h>

#include <array>

namespace halotile::io {

void widen_pipe(int descriptor) {
  constexpr int kBytes = 1 << 20;  // The most that Linux grants without privileges.
  if (::fcntl(descriptor, F_GETPIPE_SZ) < kBytes) ::fcntl(descriptor, F_SETPIPE_SZ, kBytes);
}

ByteStream::ByteStream(const std::filesystem::path& path)
    : file_(checked(path == "-" ? ::fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
                                : ::open(path.c_str(), O_RDONLY | O_CLOEXEC))),
      cancelled_(checked(::eventfd(0, EFD_CLOEXEC))) {
  widen_pipe(file_.get());
}

std::string_view ByteStream::peek(std::size_t count) {
  while (buffer_.size() - taken_ < count) {
    std::array<char, 1 << 14> arrived;
    const std::size_t size = read_some(arrived);
    if (size == 0) break;
    buffer_.erase(0, std::exchange(taken_, 0)).append(arrived.data(), size);
  }
  return std::string_view(buffer_).substr(taken_);
}

std::size_t ByteStream::take(std::span<char> bytes) {
  std::size_t filled = buffer_.copy(bytes.data(), bytes.size(), taken_);
  taken_ += filled;
  while (filled < bytes.size()) {
    const std::size_t size = read_some(bytes.subspan(filled));
    if (size == 0) break;
    filled += size;
  }
  return filled;
}

void ByteStream::cancel() const { ::eventfd_write(cancelled_.get(), 1); }

std::size_t ByteStream::read_some(std::span<char> bytes) {
  std::array<pollfd, 2> events = {{{file_.get(), POLLIN, 0}, {cancelled_.get(), POLLIN, 0}}};
  checked(TEMP_FAILURE_RETRY(::poll(events.data(), events.size(), -1)));
  if (events[1].revents != 0) return 0;
  return checked(TEMP_FAILURE_RETRY(::read(file_.get(), bytes.data(), bytes.size())));
}

}  // namespace halotile::io
