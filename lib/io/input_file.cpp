#include "input_file.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <new>

#include "descriptor.hpp"

namespace halotile::io {

InputFile::InputFile(const Source& source) {
  constexpr const char* kEmpty = "the file is empty";
  if (source.bytes) {
    bytes_ = *source.bytes;
    if (bytes_.empty()) throw FileError(kEmpty);
    return;
  }
  // Without O_NONBLOCK, opening a named pipe would wait for a writer.
  const Descriptor file(checked(::open(source.name.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK)));
  struct stat status{};
  checked(::fstat(file.get(), &status));
  if (S_ISDIR(status.st_mode)) throw FileError("it is a folder, not an image file");
  if (!S_ISREG(status.st_mode)) throw FileError("it is a pipe or a device. Save the image to a file first");
  if (status.st_size == 0) throw FileError(kEmpty);

  mapping_ = ::mmap(nullptr, status.st_size, PROT_READ, MAP_PRIVATE, file.get(), 0);
  if (mapping_ == MAP_FAILED && errno == ENOMEM) throw std::bad_alloc();
  if (mapping_ == MAP_FAILED) throw_errno();
  bytes_ = std::string_view(static_cast<const char*>(mapping_), status.st_size);
}

void InputFile::release_memory() const {
  if (mapping_ != nullptr) ::madvise(mapping_, bytes_.size(), MADV_DONTNEED);
}

InputFile::~InputFile() {
  if (mapping_ != nullptr) ::munmap(mapping_, bytes_.size());
}

}  // namespace halotile::io
