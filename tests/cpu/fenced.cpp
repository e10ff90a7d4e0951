#include "tests/cpu/fenced.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <new>

#include "kernels/cpu/rows.hpp"

namespace halotile::kernels::test {
namespace {

constexpr std::byte kGapByte{0xA5};

}  // namespace

Fenced::Fenced(Format format, Rect rect, Layout layout) : format_(format), window_{.rect = rect} {
  const std::size_t page = sysconf(_SC_PAGESIZE);
  const std::size_t pitch = row_bytes() + static_cast<std::size_t>(layout.gap) * size_of(format.type);
  const std::size_t last_row = pitch * (rect.height - 1);
  const std::size_t bytes = last_row + row_bytes();
  const std::size_t mapped = (bytes / page + 3) * page;
  void* memory = mmap(nullptr, mapped, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (memory == MAP_FAILED) throw std::bad_alloc();
  mapping_ = {static_cast<std::byte*>(memory), mapped};
  usable_ = mapping_.subspan(page, mapped - 2 * page);
  mprotect(usable_.data(), usable_.size(), PROT_READ | PROT_WRITE);
  std::ranges::fill(usable_, kGapByte);

  std::byte* lowest = layout.fence_first ? usable_.data() : usable_.last(bytes).data();
  window_.data = layout.bottom_up ? lowest + last_row : lowest;
  window_.pitch = static_cast<std::ptrdiff_t>(pitch) * (layout.bottom_up ? -1 : 1);
}

Fenced::~Fenced() { munmap(mapping_.data(), mapping_.size()); }

std::size_t Fenced::row_bytes() const {
  return static_cast<std::size_t>(window_.rect.width) * format_.pixel_bytes();
}

void Fenced::fill_from(const Samples& image) {
  const Rect rect = window_.rect;
  cpu::with_sample_type(format_.type, [&]<class Sample>(Sample) {
    for (int y = 0; y < rect.height; ++y) {
      auto* row = reinterpret_cast<Sample*>(window_.data + y * window_.pitch);
      for (int i = 0; i < rect.width * image.channels; ++i) {
        row[i] = static_cast<Sample>(image.at(rect.x, rect.y + y, i));
      }
    }
  });
}

Samples Fenced::samples() const {
  Samples all{{window_.rect.width, window_.rect.height}, format_.channels, {}};
  cpu::with_sample_type(format_.type, [&]<class Sample>(Sample) {
    for (int y = 0; y < all.size.height; ++y) {
      const auto* row = reinterpret_cast<const Sample*>(window_.data + y * window_.pitch);
      all.values.insert(all.values.end(), row, row + std::ptrdiff_t{all.size.width} * all.channels);
    }
  });
  return all;
}

bool Fenced::gaps_are_intact() const {
  std::vector<std::byte> copy(usable_.begin(), usable_.end());
  for (int y = 0; y < window_.rect.height; ++y) {
    std::fill_n(copy.begin() + (window_.data - usable_.data()) + y * window_.pitch, row_bytes(), kGapByte);
  }
  return std::ranges::count(copy, kGapByte) == std::ssize(copy);
}

}  // namespace halotile::kernels::test
