#include "input_file.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <new>

#include "descriptor.hpp"

namespace halotile::io {

InputFile::InputFile(const std::filesystem::path& path) {
  // Without O_NONBLOCK, opening a named pipe would wait for a writer.
  const Descriptor file(checked(::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK)));
  struct stat status{};
  checked(::fstat(file.get(), &status));
  if (S_ISDIR(status.st_mode)) throw FileError("it is a folder, not an image file");
  if (!S_ISREG(status.st_mode)) throw FileError("it is a pipe or a device. Save the image to a file first");
  if (status.st_size == 0) throw FileError("the file is empty");

  size_ = status.st_size;
  mapping_ = ::mmap(nullptr, size_, PROT_READ, MAP_PRIVATE, file.get(), 0);
  if (mapping_ == MAP_FAILED && errno == ENOMEM) throw std::bad_alloc();
  if (mapping_ == MAP_FAILED) throw_errno();
}

InputFile::~InputFile() { ::munmap(mapping_, size_); }

}  // namespace halotile::io
