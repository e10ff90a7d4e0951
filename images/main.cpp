// Redraws images/samples, images/golden and the README's picture. Run it from the repository's root.
#include <filesystem>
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
  const ht::Frame input = ht::read(ht::pictures::kGoldenInput);
  for (const auto& [path, step] : ht::pictures::golden_cases()) {
    save({path, ht::Pipeline{step}(input, {.device = ht::Device::cpu()})});
  }
  return 0;
} catch (const std::exception& error) {
  std::cerr << "error: " << error.what() << '\n';
  return 3;
}
