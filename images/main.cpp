// Redraws images/samples, the golden images' input, the README's picture and the gallery.
// Run it from the repository's root.
#include <filesystem>
#include <fstream>
#include <iostream>

#include "halotile/halotile.hpp"
#include "images/pictures.hpp"

namespace ht = halotile;

namespace {

void save(const ht::pictures::ImageFile& picture) {
  std::filesystem::create_directories(std::filesystem::path(picture.path).parent_path());
  ht::write(picture.path, picture.pixels);
  std::cout << picture.path << '\n';
}

}  // namespace

int main(int argc, char** /*argv*/) try {
  if (argc > 1 || !std::filesystem::exists("images/pictures.hpp")) {
    std::cerr << "Run halotile-draw-images from the repository's root, without arguments.\n";
    return 2;
  }
  for (const auto& picture : ht::pictures::drawings()) save(picture);
  save(ht::pictures::before_and_after());
  for (const auto& picture : ht::pictures::gallery()) save(picture);
  std::ofstream page;
  page.exceptions(std::ios::failbit | std::ios::badbit);
  page.open(ht::pictures::kGalleryPage);
  page << ht::pictures::gallery_page() << std::flush;
  return 0;
} catch (const std::exception& error) {
  std::cerr << "error: " << error.what() << '\n';
  return 3;
}
