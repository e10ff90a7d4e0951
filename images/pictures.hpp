// The pictures that the repository holds, and how each is made. Paths start at the repository's root.
#pragma once

#include <string>
#include <vector>

#include "halotile/frame.hpp"

namespace halotile::pictures {

struct ImageFile {
  std::string path;
  Frame pixels;
};

/// The test card: 480x320, 8-bit RGB.
Frame card();

/// Every drawn picture: images/samples/, and the input of the golden images.
std::vector<ImageFile> drawings();

/// The card beside five filtered copies.
ImageFile before_and_after();

/// The first example of each step on a small card, and the text of kGalleryPage.
std::vector<ImageFile> gallery();
std::string gallery_page();

inline constexpr const char* kGalleryPage = "docs/gallery.md";
inline constexpr const char* kGoldenInput = "images/golden/input.png";
inline constexpr Shape kGoldenShape{40, 28, 3};

}  // namespace halotile::pictures
